// Who the process is: the user's number, the group's, and those of all the user's groups.
const { check, coded } = require("internal/errors");

function credentials() {
  const ids = new Uint32Array(native.credentials(new Uint8Array(0)));
  native.credentials(new Uint8Array(ids.buffer));
  return [...ids];
}

// Returns 0, or an errno.
const become = (ids, forGood = false) => native.become(new Uint8Array(Uint32Array.from(ids).buffer), +forGood);

// The fields of the line of /etc/passwd or /etc/group that has this name or number.
function account(file, key) {
  const rows = require("fs").readFileSync(file, "utf8").split("\n");
  return rows.map((row) => row.split(":")).find((row) => row[typeof key === "number" ? 2 : 0] === String(key));
}

function setter(position, call) {
  return (id) => {
    const number = typeof id === "number" ? id : Number(account(position ? "/etc/group" : "/etc/passwd", id)?.[2]);
    if (Number.isNaN(number))
      throw coded(Error, "ERR_UNKNOWN_CREDENTIAL", `${position ? "Group" : "User"} identifier does not exist: ${id}`);
    const [uid, gid, , ...others] = credentials();
    check(become(position ? [uid, number, ...others] : [number, gid, ...others], !position), call);
  };
}

module.exports = { credentials, become, account, setuid: setter(0, "setuid"), setgid: setter(1, "setgid") };
