// The sandbox, described as a machine.
const { errno, systemError } = require("internal/errors");
const { numbers } = require("internal/signals");
const { account, credentials } = require("internal/users");

const PROCESSORS = 4; // as nproc and /proc/cpuinfo say
const homedir = () => process.env.HOME ?? userInfo().homedir;
const fromProc = (file, pattern) => Number(pattern.exec(require("fs").readFileSync(`/proc/${file}`, "utf8"))[1]);
const processor = () => ({ model: "wasm32", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } });

function userInfo() {
  const row = account("/etc/passwd", credentials()[0]);
  if (!row) throw systemError(errno.ENOENT, "uv_os_get_passwd");
  return { uid: Number(row[2]), gid: Number(row[3]), username: row[0], homedir: row[5], shell: row[6] };
}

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
  userInfo,
  cpus: () => Array.from({ length: PROCESSORS }, processor),
  availableParallelism: () => PROCESSORS,
  totalmem: () => 1024 * fromProc("meminfo", /MemTotal: *(\d+)/),
  freemem: () => 1024 * fromProc("meminfo", /MemAvailable: *(\d+)/),
  loadavg: () => [0, 0, 0],
  uptime: () => fromProc("uptime", /(\S+)/),
  networkInterfaces: () => ({
    lo: [
      {
        address: "127.0.0.1",
        netmask: "255.0.0.0",
        family: "IPv4",
        mac: "00:00:00:00:00:00",
        internal: true,
        cidr: "127.0.0.1/8",
      },
    ],
  }),
  version: () => "#1",
  getPriority: () => 0,
};
