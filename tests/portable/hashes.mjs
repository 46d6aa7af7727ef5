// Prints each case's hash from the WebAssembly module that the first argument names.
import { readFileSync } from "node:fs";

const { exports } = (await WebAssembly.instantiate(readFileSync(process.argv[2]))).instance;
for (let index = 0; index < exports.cases(); index++) {
  console.log(BigInt.asUintN(64, exports.hash(index)).toString(16));
}
