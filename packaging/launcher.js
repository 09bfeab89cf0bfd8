#!/usr/bin/env node
// Starts the binary that npm installed for this system, and stays out of its way.
"use strict";

const fs = require("node:fs");
const { name, version, optionalDependencies } = require("./package.json");

const IS_WINDOWS = process.platform === "win32";
const FROM_SOURCE = "build it from its source, with `cargo install`";

/**
 * Ends as the program itself does when it fails.
 * @param {string} message
 * @param {string} hint
 * @returns {never}
 */
function fail(message, hint) {
  fs.writeSync(2, `sessions: ${message}; ${hint}\n`);
  process.exit(2);
}

/** A report takes a while, so this is asked only when something is already wrong. */
function lacksGlibc() {
  if (process.platform !== "linux") return false;
  return !process.report.getReport().header.glibcVersionRuntime;
}

function findBinary() {
  const system = `${process.platform}-${process.arch}`;
  const wanted = `${name}-${system}`;
  if (!(wanted in optionalDependencies)) {
    const known = Object.keys(optionalDependencies).map((other) => other.slice(name.length + 1));
    fail(`${name} has no binary for ${system}, only for ${known.join(", ")}`, FROM_SOURCE);
  }
  try {
    const binary = require.resolve(`${wanted}/bin/sessions${IS_WINDOWS ? ".exe" : ""}`);
    fs.accessSync(binary, fs.constants.X_OK);
    return binary;
  } catch (cause) {
    if (lacksGlibc()) fail(`${name} has no binary for a Linux without glibc`, FROM_SOURCE);
    const state = cause.code === "MODULE_NOT_FOUND" ? "is not installed" : "may not be run";
    fail(
      `the binary of the package ${wanted} ${state}`,
      `install ${name} again without --omit=optional, or ${wanted}@${version} beside it`,
    );
  }
}

/**
 * @param {string} binary
 * @param {string[]} words
 */
function runAsChild(binary, words) {
  const { spawn } = require("node:child_process");
  const { isatty } = require("node:tty");
  const { signals } = require("node:os").constants;

  // A terminal sends the signal of a key to the child as well. Passed on, one Ctrl-C would count
  // as two, which ends some of the agents that `resume` starts.
  const fromKeys = IS_WINDOWS ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGQUIT"];
  const hasTerminal = IS_WINDOWS || [0, 1, 2].some(isatty);
  for (const signal of [...fromKeys, "SIGTERM", "SIGHUP"]) {
    const reachesChild = hasTerminal && fromKeys.includes(signal);
    process.on(signal, () => reachesChild || child.kill(signal));
  }

  const child = spawn(binary, words, { stdio: "inherit" });
  child.on("error", (cause) => fail(`${binary} did not start: ${cause.code}`, FROM_SOURCE));
  child.on("exit", (code, signal) => {
    if (signal) {
      // A shell stops a loop or a script only if what it started died of the signal.
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
    process.exit(code ?? 128 + signals[signal]);
  });
}

const binary = findBinary();
const words = process.argv.slice(2);
// From version 22.15, Node can make way for the binary, and then there is nothing to pass on.
if (process.execve && !IS_WINDOWS) {
  process.execve(binary, [binary, ...words], process.env);
} else {
  runAsChild(binary, words);
}
