// pinus requires "servers.json"; under this name, Node gives it a script that can read the run's ports.
exports.development = {
  connector: [
    {
      id: 'connector-1',
      host: '127.0.0.1',
      port: Number(process.env.RPC_PORT),
      clientHost: '127.0.0.1',
      clientPort: Number(process.env.CLIENT_PORT),
      frontend: true,
    },
  ],
};
