frost: {limit: 3}
stance: {limit: 1}
control: {}
blessing: {}
