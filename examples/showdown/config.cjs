Object.assign(exports, {
  bindaddress: '127.0.0.1',
  loginserver: 'http://login.invalid/',
  subprocesses: 0,
  // Ratings kept from an earlier run would keep robots from being matched.
  nofswriting: true,
  backdoor: false,
  consoleips: [],
  repl: false,
  watchconfig: false,
  reportbattles: false,
  reportjoins: false,
  startuphook() {
    LoginServer.disabled = true;
    // Showdown loads its game data on first use, which would stall the first robots for seconds.
    void Rooms.global.formatListText;
    Teams.generate('gen9randombattle');
    console.log('ready for logins');
  },
});
