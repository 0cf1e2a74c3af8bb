// pinus requires "master.json"; under this name, Node gives it a script that can read the run's ports.
exports.development = { id: 'master', host: '127.0.0.1', port: Number(process.env.MASTER_PORT) };
