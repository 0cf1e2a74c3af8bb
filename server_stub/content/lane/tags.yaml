control: {}
boon: {}
slow: {limit: 1}
