// The sandbox, described as a machine.
const { errno } = require("internal/errors");
const { numbers } = require("internal/signals");

const homedir = () => process.env.HOME ?? "/home/user";
const ADDRESS_SPACE = 2 ** 32;

module.exports = {
  EOL: "\n",
  devNull: "/dev/null",
  constants: {
    signals: numbers,
    errno: Object.fromEntries(Object.entries(errno).map(([code, number]) => [code, -number])),
  },
  homedir,
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  hostname: () => "shoal",
  platform: () => "linux",
  type: () => "Linux",
  release: () => "shoal",
  arch: () => "wasm32",
  machine: () => "wasm32",
  endianness: () => "LE",
  userInfo: () => ({ uid: 1000, gid: 1000, username: "user", homedir: homedir(), shell: "/bin/bash" }),
  cpus: () => [{ model: "wasm32", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  availableParallelism: () => 1,
  totalmem: () => ADDRESS_SPACE,
  freemem: () => ADDRESS_SPACE - process.memoryUsage().rss,
  loadavg: () => [0, 0, 0],
  uptime: () => process.uptime(),
  networkInterfaces: () => ({}),
};
