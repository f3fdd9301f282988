/** Tries each thing that a sweep needs, by the code that a sweep uses, and goes on past whatever is wrong. */

import { contextOptionsOf, launchBrowser } from "../../journey/browser/launch.ts";
import type { BrowserConfig } from "../../project/config.ts";
import { loadProject, type Project } from "../../project/load-project.ts";
import { Secrets } from "../../secrets/secrets.ts";
import { count } from "../../support/text/words.ts";
import { usualTests } from "../../sweep/choose-journeys.ts";
import type { CommonOptions } from "../../sweep/options.ts";
import { inSetting } from "../../sweep/setting.ts";
import { type Diagnosis, examine, PARTS, wrong } from "./diagnosis.ts";
import { examineExisting } from "./existing.ts";
import { examineRedis } from "./redis.ts";
import { examineThrowaway } from "./throwaway.ts";

export async function diagnose(options: CommonOptions): Promise<Diagnosis[]> {
  const found = [examineNode(process.versions.node)];
  const secrets = new Secrets();
  secrets.learnEnvironment(process.env);
  let project: Project | undefined;
  try {
    project = await loadProject(options.config);
    found.push(...(await examineTarget(project, options)));
  } catch (error) {
    found.push(wrong("Project", error));
  }
  options.progress?.say("Starting the browser");
  found.push(await examineBrowser(project?.config.browser ?? {}));

  const all = PARTS.flatMap((part): Diagnosis[] => {
    const own = found.filter((diagnosis) => diagnosis.part === part);
    return own.length > 0 || part === "Redis"
      ? own
      : [{ part, status: "skipped", seen: "Not tried, until what is wrong above is put right." }];
  });
  return secrets.redact(all);
}

export function examineNode(version: string): Diagnosis {
  const [major = 0, minor = 0] = version.split(".").map(Number);
  const isSupported = major >= 24 || (major === 22 && minor >= 13) || (major === 20 && minor >= 19);
  if (isSupported) return { part: "Node", status: "ok", seen: `Version ${version}.` };
  return {
    part: "Node",
    status: "wrong",
    seen: `Version ${version} is not supported.`,
    fix: "Install Node 20.19, 22.13, 24 or a later release of one.",
  };
}

function examineTarget(project: Project, options: CommonOptions): Promise<Diagnosis[]> {
  return inSetting(project, options, async (setting) => {
    const { stations, configFile } = project;
    const journeys = [...project.journeys, ...(await usualTests(project))];
    const { target, secrets } = setting;
    const seen = `${configFile}, target "${target.name}": ${count(journeys.length, "journey")}, ${count(stations.length, "station")}.`;
    const contents: Diagnosis =
      journeys.length > 0
        ? { part: "Project", status: "ok", seen }
        : { part: "Project", status: "note", seen, fix: "Write a journey, or have `gauntlet watch` save one." };
    const redis = await examineRedis(setting);
    if (redis.some(({ status }) => status === "wrong")) return [contents, ...redis];
    const rest = await (target.isolation === "throwaway" ? examineThrowaway(setting) : examineExisting(setting));
    return secrets.redact([contents, ...redis, ...rest]);
  });
}

function examineBrowser(config: BrowserConfig): Promise<Diagnosis> {
  return examine("Browser", async () => {
    const browser = await launchBrowser(config, false);
    try {
      await browser.newPage(await contextOptionsOf(config));
      return `${browser.browserType().name()} ${browser.version()} opens a page.`;
    } finally {
      await browser.close();
    }
  });
}
