// Each line of input is JSON: the files of a new shell, or a script whose stdout is the reply.
import { createInterface } from "node:readline";
import { Bash } from "just-bash";

const names = "CommandCount LoopIterations AwkIterations SedIterations WorkUnits ArrayElements StringLength OutputSize";
const executionLimits = Object.fromEntries(names.split(" ").map((name) => [`max${name}`, 1e9]));
executionLimits.maxExecutionTimeMs = 20_000;
let shell;
for await (const line of createInterface({ input: process.stdin })) {
  const request = JSON.parse(line);
  if (typeof request !== "string") shell = new Bash({ files: request, cwd: "/workspace", executionLimits });
  console.log(JSON.stringify(typeof request === "string" ? (await shell.exec(request)).stdout : ""));
}
