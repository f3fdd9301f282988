// Installs the two real apps of the examples and the speed benchmark. Each function gives the variables that its fixture reads.
import { existsSync, mkdirSync } from "node:fs";
import { join, resolve } from "node:path";
import { fail, hasCommand, run, say } from "./install.mjs";

const GITEA = "gitea=1.25";
const VENDURE = "@vendure/core@3.8.2";

/** GITEA_PREFIX names a folder where it is installed already. */
function installGitea(folder) {
  const prefix = resolve(process.env.GITEA_PREFIX ?? join(folder, "conda"));
  if (!process.env.GITEA_PREFIX) {
    const installer = ["micromamba", "conda"].find(hasCommand);
    if (!installer)
      fail("This needs micromamba or conda. Or set GITEA_PREFIX to a folder with Gitea 1.25 in bin/gitea.");
    say(`Installing conda-forge's ${GITEA} and git with ${installer} in ${prefix}, until this command ends.`);
    const onlyCondaForge = ["--override-channels", "--channel", "conda-forge"];
    run(installer, ["create", "--yes", "--quiet", "--prefix", prefix, ...onlyCondaForge, GITEA]);
  }
  if (!existsSync(join(prefix, "bin/gitea")))
    fail(`There is no bin/gitea in ${prefix}. Correct or unset GITEA_PREFIX.`);
  const home = join(folder, "home");
  mkdirSync(home);
  return { GITEA_PREFIX: prefix, GITEA_HOME: home };
}

/** VENDURE_PREFIX names a folder where it is installed already. */
function installVendure(folder) {
  const prefix = resolve(process.env.VENDURE_PREFIX ?? join(folder, "npm"));
  if (!process.env.VENDURE_PREFIX) {
    say(`Installing ${VENDURE} with npm in ${prefix}, until this command ends.`);
    run("npm", ["install", "--prefix", prefix, "--no-audit", "--no-fund", "--save-exact", VENDURE, "pg@8"]);
  }
  const modules = join(prefix, "node_modules");
  if (!existsSync(join(modules, "@vendure/core")))
    fail(`There is no Vendure in ${modules}. Correct or unset VENDURE_PREFIX.`);
  return { NODE_PATH: modules, VENDURE_DISABLE_TELEMETRY: "true" };
}

export const INSTALLERS = { gitea: installGitea, vendure: installVendure };
