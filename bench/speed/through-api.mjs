// Sweeps through the API as a whole process, and prints what `--json` would. Its argument is the options, as JSON.
import { sweep } from "../../dist/index.js";

console.log(JSON.stringify(await sweep(JSON.parse(process.argv[2]))));
