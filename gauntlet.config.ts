import { defineConfig } from "gauntlet-harness";

export default defineConfig({
  targets: {
    local: {
      app: {
        command: "node fixtures/fantasy/server.js",
        ready: "/health",
        workers: { worker: "node fixtures/fantasy/worker.js" },
        env: { PASSWORD_COST: "16" },
      },
      database: { setup: "node fixtures/fantasy/setup.js" },
      providers: { stats: { env: "STATS_URL", command: "node fixtures/fantasy/stats-provider.js" } },
    },
    develop: {
      app: { url: process.env.DEVELOP_URL, ready: "/health" },
      database: {
        url: process.env.DEVELOP_DATABASE_URL,
        actors: "users.email",
        // Nothing in the transactions that write these shows whether an actor or somebody else was behind them.
        parts: [
          "managers",
          "predictions",
          "moves",
          "squad_players",
          "lineups",
          "manager_rounds",
          "jobs",
          "rounds",
          "matches",
          "player_stats",
          "eliminated_players",
        ],
      },
    },
  },
});
