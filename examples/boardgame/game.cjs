// A card game for one, in boardgame.io's terms. The server and the client both load it.
module.exports = {
  name: 'cards',
  minPlayers: 1,
  maxPlayers: 1,
  setup: ({ random }) => ({ hand: random.Die(90, 3), score: 0 }),
  moves: {
    play: ({ G, random }, card) => {
      if (!G.hand.includes(card)) return 'INVALID_MOVE';
      G.hand[G.hand.indexOf(card)] = random.Die(90);
      G.score += card;
    },
    pass: ({ G }) => void G.score--,
  },
};
