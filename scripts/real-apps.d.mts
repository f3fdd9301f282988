export const INSTALLERS: Record<"gitea" | "vendure", (folder: string) => Record<string, string>>;
