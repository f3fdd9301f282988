/** Whether the project uses Redis, and which variable says where it is. */
import type { SourceTree } from "./source-tree.ts";

const LIBRARIES: [manifest: RegExp, library: RegExp][] = [
  [
    /^package\.json$/,
    /"dependencies"\s*:\s*\{[^}]*"(ioredis|iovalkey|redis|bullmq|bull|bee-queue|@nestjs\/bull(?:mq)?)" *:/,
  ],
  [/^Gemfile$/, /^ *gem ["'](sidekiq|resque|redis)["']/m],
  [
    /^(?:requirements[\w./-]*\.txt|pyproject\.toml|Pipfile)$/,
    /(?:^|["'[])((?:django-)?(?:redis|rq)|valkey)(?![\w-])/im,
  ],
  [/^go\.mod$/, /\b(go-redis|redigo|asynq|rueidis)\b/],
];
const ENV_FILE = /^\.env(?:\.[\w.]+)?$/;
const URL_VARIABLE = /^(?:export +)?([A-Z][A-Z\d_]*) *= *["']?(?:redis|valkey)s?:\/\//gm;

export interface RedisUse {
  /** For the target's `redis`. */
  value: true | { env: string };
  /** The place that shows it. */
  from: string;
}

export function redisOf(tree: SourceTree): RedisUse | undefined {
  const variables = tree.files
    .filter((file) => ENV_FILE.test(file))
    .flatMap((file) => [...tree.read(file).matchAll(URL_VARIABLE)].map(([, name = ""]) => ({ name, file })));
  const variable = variables.find(({ name }) => name === "REDIS_URL") ?? variables[0];
  if (variable) return { value: variable.name === "REDIS_URL" ? true : { env: variable.name }, from: variable.file };
  for (const [manifest, library] of LIBRARIES) {
    for (const file of tree.files.filter((path) => manifest.test(path))) {
      const name = library.exec(tree.read(file))?.[1];
      if (name) return { value: true, from: `${name} in ${file}` };
    }
  }
  return undefined;
}
