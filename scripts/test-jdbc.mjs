// Runs a Java program against the fence. It installs Java and the JDBC driver with apt-get if they are missing.
import { existsSync } from "node:fs";
import { hasCommand, installWithApt, OPT_IN_TESTS, run } from "./install.mjs";

const DRIVER = "/usr/share/java/postgresql.jar";

if (!hasCommand("javac")) installWithApt(["default-jdk-headless"]);
if (!existsSync(DRIVER)) installWithApt(["libpostgresql-jdbc-java"]);
run(process.execPath, [...OPT_IN_TESTS, "jdbc"], { CLASSPATH: DRIVER });
