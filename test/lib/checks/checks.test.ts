import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { checkSyntax } from '../../../lib/checks/syntax.ts';
import { findDefinitions } from '../../../lib/syntax/definitions.ts';
import { builtFile } from '../../../lib/system/installation.ts';
import { runChecks } from '../../support/checks.ts';
import { programFolder, scratchFolder, testSettings } from '../../support/files.ts';
import { stillRunning } from '../../support/processes.ts';

describe('syntax', () => {
  const holding = (text) => ({
    readText: async () => text,
    readTexts: async ([path]) => new Map([[path, text]]),
  });
  const check = (path, before, after) => checkSyntax(holding(before), holding(after), [{ path }]);

  test.each([
    ['a.ts', 'function run(a: number) { return [a]; }'],
    ['a.tsx', 'const run = () => { return <b>{[1]}</b>; };'],
    ['a.js', 'function run() { return [1]; }'],
    ['a.py', 'def run():\n    return [1]\n'],
    ['A.java', 'class run { int[] a; }'],
    ['a.kt', 'fun run(a: List<Int>): Int {\n  return a[0]\n}\n'],
    ['a.go', 'package a\nfunc run(a []int) {}\n'],
    ['a.rs', 'fn run(a: [i32; 1]) {}'],
    ['a.c', 'int run(int a[]) { return 0; }'],
    ['a.cpp', 'int run(int a[]) { return 0; }'],
    ['a.cs', 'class run { int[] a; }'],
    ['a.rb', 'def run\n  [1]\nend\n'],
    ['a.php', '<?php function run() { return [1]; }'],
  ])('%s is parsed and outlined', async (path, sound) => {
    expect((await check(path, undefined, sound)).status).toBe('passed');
    expect(await check(path, sound, sound.replace(']', ''))).toMatchObject({
      status: 'failed',
      output: expect.stringMatching(/^\w\.\w+:\d+: /),
    });
    expect((await findDefinitions(path, sound)).map(({ name }) => name)).toEqual(['run']);
  });

  test.each([
    [
      'a.js',
      'Cart.prototype.sum = function () {}; const o = { add: () => 1 }; list.map((x) => x);',
      ['sum', 'add'],
    ],
    ['a.cpp', 'struct Cart { int n; }; struct Cart cart; int *Cart::sum() { return 0; }', ['Cart', 'sum']],
    ['a.rs', 'impl<T> Cart<T> { fn sum() {} } macro_rules! add { () => {} }', ['Cart', 'sum', 'add']],
    ['a.go', 'package a\ntype Cart struct{}\nfunc (c *Cart) Sum() {}\n', ['Cart', 'Sum']],
  ])('%s names its definitions plainly', async (path, text, names) => {
    expect((await findDefinitions(path, text)).map(({ name }) => name)).toEqual(names);
  });

  test('an existing error does not count, and a new one does', async () => {
    const old = 'function a() { let x = ; }\nfunction b() { return [1]; }\n';
    expect((await check('a.js', old, `// moved\n${old}`)).status).toBe('passed');
    expect((await check('a.js', old, old.replace(']', ''))).status).toBe('failed');
  });

  test.each([
    ['a line that is indented too far', 'def a():\n    x = 1\n      y = 2\n', 'a.py:3'],
    ['a line that fits no block', 'def a():\n    if x:\n        y = 1\n      z = 2\n', 'a.py:4'],
    ['a block with no body', 'def a():\nreturn 1\n', 'a.py:1'],
  ])('in Python, %s is an error', async (_name, text, place) => {
    expect((await check('a.py', '', text)).output).toContain(place);
  });

  test.each([
    ['a.ipynb', '{\n "cells": [],\n "nbformat": 4\n}\n', '],', ']', 3],
    ['big.IPYNB', `{\n "png": "${'A'.repeat(2_000_000)}"\n}`, '"\n}', '",\n}', 3],
    ['pyproject.toml', '[project]\nname = "a"\n', '"a"', '"a', 2],
  ])('%s must stay well formed', async (path, sound, from, to, line) => {
    const broken = sound.replace(from, to);
    expect((await check(path, undefined, `\uFEFF${sound}`)).status).toBe('passed');
    expect(await check(path, sound, broken)).toMatchObject({ status: 'failed', findings: [{ path, line }] });
    expect((await check(path, undefined, broken)).status).toBe('failed');
    expect((await check(path, broken, `${broken}\n`)).status).toBe('passed');
  });

  test('is skipped, not passed, where nothing was parsed', async () => {
    expect((await check('notes.txt', '', '{{')).status).toBe('skipped');
  });
});

describe('commands', () => {
  const unsandboxed = (env) => testSettings({ HULA_SANDBOX: 'none', ...env });

  test('run after the set-up in a checkout that is then removed, with a clean environment', async () => {
    const settings = unsandboxed({ OPENAI_API_KEY: 'the-secret', OTHER: 'the-secret' });
    const commands = {
      reads: 'cat a.txt built && git status --short',
      fails: 'echo "error: no" >&2; exit 3',
      env: 'env',
    };
    const { reads, fails, env } = await runChecks(settings, commands, { setup: ['echo made > built'] });

    expect(reads).toMatchObject({ status: 'passed', output: 'content\nmade\n' });
    expect(fails).toMatchObject({
      status: 'failed',
      summary: 'It ended with code 3.',
      output: 'error: no\n',
    });
    expect(env.output).not.toMatch(/the-secret|HULA_/);
    expect(readdirSync(join(settings.home, 'checkouts'))).toEqual([]);
  });

  test('a missing program and a failed set-up are skipped, with the cause', async () => {
    const { lint } = await runChecks(unsandboxed(), { lint: 'no-such-linter' });
    const { test: tests } = await runChecks(unsandboxed(), { test: 'true' }, { setup: ['exit 4'] });
    expect(lint).toMatchObject({ status: 'skipped', summary: expect.stringContaining('no-such-linter') });
    expect(tests).toMatchObject({ status: 'skipped', summary: 'Set-up failed: `exit 4` ended with code 4.' });
  });

  test('one that hangs fails', async () => {
    const { hangs } = await runChecks(unsandboxed(), { hangs: 'sleep 600' }, { timeout: '200ms' });
    expect(hangs).toMatchObject({ status: 'failed', summary: 'It was stopped after 200ms.' });
  });

  test('one that is interrupted has its children killed too', async () => {
    const pidFile = join(scratchFolder(), 'pid');
    const interruption = new AbortController();
    const command = `sleep 600 & echo $! > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; wait`;
    const running = runChecks(unsandboxed(), { command }, { signal: interruption.signal });
    await expect.poll(() => existsSync(pidFile)).toBe(true);
    interruption.abort();

    await expect(running).rejects.toThrow();
    await expect.poll(() => stillRunning([Number(readFileSync(pidFile, 'utf8'))])).toEqual([]);
  });

  test('one that runs with no sandbox ends when its worker is killed', async () => {
    const folder = scratchFolder();
    const pidFile = join(folder, 'pid');
    const workspace = JSON.stringify({ settings: unsandboxed(), mode: 'none', folder });
    const script = `(await import('${builtFile('lib/environment/sandbox/run.js')}')).runCommand(${workspace}, process.argv[1], { timeout: '10m' })`;
    const command = `echo $$ > ${pidFile}.new; mv ${pidFile}.new ${pidFile}; exec sleep 600`;
    const worker = spawn(process.execPath, ['--input-type=module', '-e', script, command]);
    await expect.poll(() => existsSync(pidFile)).toBe(true);

    worker.kill('SIGKILL');
    await expect.poll(() => stillRunning([Number(readFileSync(pidFile, 'utf8'))])).toEqual([]);
  });

  test('excessive output is stopped, and only its start and end are kept', async () => {
    const { flood } = await runChecks(unsandboxed(), { flood: 'echo first; yes' });
    expect(flood).toMatchObject({ status: 'failed', summary: expect.stringContaining('64 MiB') });
    expect(flood.output).toMatch(/^first\n.*characters cut/s);
    expect(flood.output.length).toBeLessThan(140_000);
  });

  test('with no sandbox that works nothing runs, and the result says why and what to do', async () => {
    const trace = join(scratchFolder(), 'ran');
    const bwrap = 'echo "bwrap: No permissions to create new namespace" >&2; exit 1';
    const settings = testSettings({ PATH: `${programFolder({ bwrap })}:${process.env.PATH}` });
    const { test: tests } = await runChecks(
      settings,
      { test: `touch ${trace}` },
      { setup: [`touch ${trace}`] },
    );

    expect(tests).toMatchObject({
      status: 'skipped',
      summary: expect.stringMatching(/No sandbox works here: .*HULA_SANDBOX=none/),
    });
    expect(existsSync(trace)).toBe(false);
  });
});
