import { expect, test } from 'vitest';
import { applyLeniently, changedPaths } from '../../../lib/evaluation/patches.ts';
import {
  compare,
  confusionOf,
  EntityCounter,
  findTouched,
  LEVELS,
} from '../../../lib/evaluation/score/localization.ts';
import { Mirror } from '../../../lib/git/mirror.ts';
import { Snapshot } from '../../../lib/git/snapshot.ts';
import { findEntities } from '../../../lib/syntax/entities.ts';
import { treeWith } from '../../support/checks.ts';
import { testSettings } from '../../support/files.ts';
import { Repo } from '../../support/repo.ts';

const CART = `package shop.cart;
import java.util.List;
class Cart {
  int limit = 1;
  Cart() {}
  int add(int amount) { return 1; }
  int add(String code, int... more) { return 2; }
  void clear() { new Runnable() { public void run() { int local = 3; } }; }
  static class Line {
    int total() { return 4; }
  }
}
`;
// 3 packages; Cart, Cart.Line, Tax and Log; 5 methods in Cart.java and 2 more.
const SHOP = {
  'src/Cart.java': CART,
  'src/Tax.java': 'package shop.tax;\nclass Tax {\n  int rate() { return 5; }\n}\n',
  'src/Log.java': 'package shop.log;\ninterface Log {\n  void write();\n}\n',
};
const cart = (from, to) => ({ 'src/Cart.java': CART.replace(from, to) });
const ADD_INT = cart('return 1', 'return 9');

let shop;
async function openShop() {
  const mirror = new Mirror(Repo.create(SHOP).path, testSettings());
  const base = await Snapshot.of(mirror, (await mirror.resolveBase(null)).commit);
  return { mirror, base, totals: await new EntityCounter().count(base, () => true) };
}

// Each is tp, fp, fn and tn, for packages, classes and methods.
test.each([
  ['the same method', ADD_INT, cart('return 1', 'return 8'), '1 0 0 2, 1 0 0 3, 1 0 0 6'],
  ['another overload', ADD_INT, cart('return 2', 'return 9'), '1 0 0 2, 1 0 0 3, 0 1 1 5'],
  ['a nested class', ADD_INT, cart('return 4', 'return 9'), '1 0 0 2, 0 1 1 2, 0 1 1 5'],
  ['a field', ADD_INT, cart('limit = 1', 'limit = 2'), '1 0 0 2, 1 0 0 3, 0 0 1 6'],
  ['an import', ADD_INT, cart('List', 'Map'), '1 0 0 2, 0 0 1 3, 0 0 1 6'],
  [
    'an anonymous class',
    cart('local = 3', 'local = 9'),
    cart('clear() {', 'clear() { limit = 0;'),
    '1 0 0 2, 1 0 0 3, 1 0 0 6',
  ],
  [
    'an added method',
    ADD_INT,
    cart('Cart() {}', 'Cart() {}\n\n  void fresh() {}'),
    '1 0 0 2, 1 0 0 3, 0 1 1 6',
  ],
  ['a renamed parameter', ADD_INT, cart('int amount', 'final int cents'), '1 0 0 2, 1 0 0 3, 1 0 0 6'],
  ['a changed parameter type', ADD_INT, cart('int amount', 'long amount'), '1 0 0 2, 1 0 0 3, 1 1 0 6'],
  ['a renamed method', cart('total', 'sum'), cart('total', 'price'), '1 0 0 2, 1 0 0 3, 1 1 1 6'],
  ['a deleted file', ADD_INT, { ...ADD_INT, 'src/Tax.java': null }, '1 1 0 1, 1 1 0 2, 1 1 0 5'],
  [
    'a new package',
    ADD_INT,
    { 'src/New.java': 'package shop.fresh;\nclass New { void a() {} void b() {} }' },
    '0 1 1 2, 0 1 1 3, 0 2 1 6',
  ],
  ['nothing', ADD_INT, {}, '0 0 1 2, 0 0 1 3, 0 0 1 6'],
])('in Java, an agent that changes %s', async (_name, human, agent, expected) => {
  shop ??= await openShop();
  const { mirror, base, totals } = shop;
  const touchedBy = async (files) => {
    const tree = await Snapshot.of(mirror, await treeWith(shop, files));
    return findTouched(base, tree, changedPaths(base, tree), totals);
  };
  const sides = [await touchedBy(human), await touchedBy(agent)];
  const counts = LEVELS.map((level) => compare(...sides, totals, level));
  expect(counts.map(({ tp, fp, fn, tn }) => [tp, fp, fn, tn].join(' ')).join(', ')).toBe(expected);
});

test('the metrics follow from the counts, and have no value where there is nothing to find', () => {
  const { accuracy, precision, recall, f1, mcc } = confusionOf(2, 1, 2, 5);
  expect([accuracy, precision, recall, f1, mcc]).toEqual([
    0.7,
    2 / 3,
    0.5,
    4 / 7,
    8 / Math.sqrt(3 * 4 * 6 * 7),
  ]);
  expect(confusionOf(1, 0, 0, 0)).toMatchObject({ f1: 1, mcc: 1 });
  expect(confusionOf(0, 0, 1, 5)).toMatchObject({ precision: 0, recall: 0, f1: 0, mcc: 0 });
  expect(confusionOf(0, 1, 0, 3)).toMatchObject({ accuracy: 0.75, precision: undefined, f1: undefined });
});

test.each([
  [
    'a/b.py',
    'class A:\n  @property\n  def x(s): pass\n  @x.setter\n  def x(s, v): pass\n  class B:\n    def y(s): pass\ndef f():\n  def g(): pass\n',
    'a/',
    'A#x A.B#y (file)#f',
  ],
  ['b.ts', 'export class A { x() {} y = () => 1; }\nexport const f = () => {};', './', 'A#x A#y (file)#f'],
  ['a/b.js', 'function f() {}\nres.send = function () {};', 'a/', '(file)#f (file)#res.send'],
  [
    'a/b.go',
    'package a\ntype A struct{}\nfunc (a *A) X() {}\nfunc (b B[T]) X() {}\nfunc F() {}',
    'a/',
    'A#X B#X (file)#F',
  ],
  [
    'a/b.rs',
    'struct A;\nimpl A { fn x(&self) {} }\nimpl T for A { fn y() {} }\nfn f() {}',
    'a/',
    'A#x A#T::y (file)#f',
  ],
  [
    'b.kt',
    'package p.q\nclass A {\n fun x(a: Int = 1) {}\n fun x(a: String) {}\n}\nfun f() {}',
    'p.q',
    'A#x(Int) A#x(String) (file)#f()',
  ],
  [
    'b.cs',
    'namespace P.Q { class A { void X(int a = 1) {} void X(ref string a) {} } }',
    'P.Q',
    'A#X(int) A#X(refstring)',
  ],
  ['a/b.cpp', 'class A { void x(int a) {} };\nvoid A::x(const char *a) {}', 'a/', 'A#x(int) A#x(constchar*)'],
  ['a/b.c', 'struct A { int a; };\nint *f(int a) { return 0; }', 'a/', '(file)#f'],
  ['a/b.rb', 'module M\n class A\n  def x; end\n  def self.y; end\n end\nend', 'a/', 'M.A#x M.A#y'],
  ['b.php', '<?php namespace P\\Q; class A { function x() {} } function f() {}', 'P\\Q', 'A#x (file)#f'],
])('the entities of %s', async (path, text, expectedPackage, methods) => {
  const entities = await findEntities(path, text);
  expect([entities.package, [...entities.methods.keys()].join(' ')]).toEqual([expectedPackage, methods]);
});

test.each([
  ['a.ts', 'class A { @Get("old") x() {} }', 'methods', 'A#x'],
  ['a.rs', '#[old]\nfn x() {}', 'methods', '(file)#x'],
  ['A.java', 'record A(int a) { A { old(); } }', 'methods', 'A#A()'],
  ['A.java', 'class A { Object b = new B() { void x() { old(); } }; void x() {} }', 'methods', ''],
  ['A.java', 'class A { String b = "old"; }', 'classes', 'A'],
])('in %s, a change to %j shows among the %s as %j', async (path, text, kind, expected) => {
  const [before, after] = await Promise.all(
    [text, text.replace('old', kind === 'classes' ? 'o ld' : 'fresh')].map((version) =>
      findEntities(path, version),
    ),
  );
  expect([...before[kind]].flatMap(([name, own]) => (own === after[kind].get(name) ? [] : name)).join()).toBe(
    expected,
  );
});

test('a patch applies with wrong counts, stale context, CRLF or a binary stub, but not to lines that are not there', async () => {
  shop ??= await openShop();
  const patch = (hunk) => `--- a/src/Tax.java\n+++ b/src/Tax.java\n${hunk}`;
  const sound = patch(
    '@@ -1,4 +1,4 @@\n package shop.tax;\n class Tax {\n-  int rate() { return 5; }\n+  // gone\n }\n',
  );
  const stub = 'diff --git a/a.png b/a.png\nindex 1..2 100644\nBinary files a/a.png and b/a.png differ\n';
  const apply = (text) => applyLeniently(shop.mirror, shop.base, text);

  const { treeish } = await apply(sound);
  for (const variant of [
    sound.trimEnd(),
    sound.replace('-1,4', '-1,9'),
    sound.replace('shop.tax', 'old'),
    sound.replaceAll('\n', '\r\n'),
    stub + sound,
  ])
    expect((await apply(variant)).treeish, variant).toBe(treeish);
  await expect(apply(sound.replace('return 5', 'return 6'))).rejects.toThrow('does not apply');
});
