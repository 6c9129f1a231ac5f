import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { inject } from 'vitest';
import { stringify } from 'yaml';
import { loadSettings } from '../../lib/config/settings.ts';

export function scratchFolder(files = {}) {
  const folder = mkdtempSync(join(inject('scratch'), 'f-'));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files, mode = 0o644) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content, { mode });
  }
}

/** An environment with nothing of the machine's own settings in it. */
export function cleanEnv(home, extra = {}) {
  return { PATH: process.env.PATH, HOME: home, HULA_HOME: home, GIT_CONFIG_NOSYSTEM: '1', ...extra };
}

export function testSettings(env = {}, config = {}) {
  const home = scratchFolder({ 'hula.yml': stringify(config) });
  return loadSettings(cleanEnv(home, env), home);
}

/** Folders with a program of the given name in them, for PATH. */
export function programFolder(programs) {
  const folder = scratchFolder();
  const scripts = Object.entries(programs).map(([name, body]) => [name, `#!/bin/sh\n${body}\n`]);
  writeFiles(folder, Object.fromEntries(scripts), 0o755);
  return folder;
}
