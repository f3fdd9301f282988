/** Where a process and its children are connected to, read from Linux's /proc. Other systems give nothing. */
import { readdirSync, readFileSync, readlinkSync } from "node:fs";
import { listProcesses, unlessGone } from "./process-table.ts";

const ESTABLISHED = "01";
const LISTENING = "0A";

interface TcpSocket {
  localPort: number;
  remotePort: number;
  state: string | undefined;
  link: string;
}

/** The far ports of the TCP connections that were opened by the sessions that these processes lead. */
export function outgoingPorts(leaderPids: number[]): number[] {
  const members = listProcesses().filter(({ session }) => leaderPids.includes(session));
  const links = new Set(members.flatMap(({ pid }) => openFilesOf(pid)));
  const sockets = tcpSockets().filter(({ link }) => links.has(link));
  const served = sockets.filter(({ state }) => state === LISTENING).map(({ localPort }) => localPort);
  return sockets
    .filter(({ state, localPort }) => state === ESTABLISHED && !served.includes(localPort))
    .map(({ remotePort }) => remotePort);
}

function openFilesOf(pid: number): string[] {
  const descriptors = unlessGone(() => readdirSync(`/proc/${pid}/fd`));
  return descriptors.flatMap((descriptor) => unlessGone(() => [readlinkSync(`/proc/${pid}/fd/${descriptor}`)]));
}

function tcpSockets(): TcpSocket[] {
  const linesOf = (table: string): string[] => unlessGone(() => readFileSync(table, "utf8").split("\n").slice(1));
  const portOf = (address = ""): number => Number.parseInt(address.slice(-4), 16);
  return ["/proc/net/tcp", "/proc/net/tcp6"].flatMap(linesOf).map((line) => {
    const [, local, remote, state, , , , , , inode] = line.trim().split(/\s+/);
    return { localPort: portOf(local), remotePort: portOf(remote), state, link: `socket:[${inode}]` };
  });
}
