import { expect, test, vi } from 'vitest';
import { checkSyntax } from '../../../lib/checks/syntax.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { listChanges, writeTree } from '../../../lib/git/trees.ts';
import { findDefinitions } from '../../../lib/syntax/definitions.ts';
import { Repo } from '../../support/repo.ts';
import { FILES, file, prepare } from '../git/support.ts';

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

test('a change of 2,000 files is written and parsed with a handful of git processes', async () => {
  const { mirror, base } = await prepare(Repo.create(FILES).path);
  const sources = (text) =>
    new Map(Array.from({ length: 2_000 }, (_, index) => [`src/${index}.js`, file(text(index))]));
  const git = vi.spyOn(mirror, 'bytes');

  const old = sources((index) => (index === 7 ? 'f(;\n' : 'f();\n'));
  const before = await Snapshot.of(mirror, await writeTree(mirror, base, old));
  expect.soft(git.mock.calls.length).toBe(5);

  const changed = sources((index) => (index === 7 || index === 1_999 ? 'f(;\n\n' : `f(${index});\n`));
  const after = await Snapshot.of(mirror, await writeTree(mirror, base, changed));
  const files = await listChanges(mirror, before.treeish, after.treeish);
  git.mockClear();

  const { findings } = await checkSyntax(before, after, files);
  expect(findings.map(({ path }) => path)).toEqual(['src/1999.js']);
  expect(git.mock.calls.length).toBe(2);
  expect(await after.readText('src/1234.js')).toBe('f(1234);\n');
});
