import { expect, test } from 'vitest';
import { globMatcher } from '../../../lib/system/glob-matcher.ts';

test.each([
  ['src/**/*.js', ['src/a.js', 'src/x/y/a.js', 'src/.a.js'], ['a.js', 'lib/src/a.js', 'src/a.jsx']],
  ['*.{js,ts}', ['a.js', 'src/a.js', 'src/x/a.ts'], ['a.json', 'a.js/b']],
  ['src/*.js', ['src/a.js'], ['src/x/a.js']],
  ['./*.js', ['a.js'], ['src/a.js']],
  ['src/', ['src/a.js', 'src/x/a.js'], ['srcs/a.js']],
  ['a.js', ['a.js', 'src/a.js'], ['src/data.js']],
  ['{src,lib/{a,b}}/**', ['src/a.js', 'lib/b/c/d'], ['lib/c/d']],
  ['a{,.test}.ts', ['a.ts', 'a.test.ts'], ['a.spec.ts']],
  ['000[1-3]_?.py', ['m/0002_a.py'], ['m/0004_a.py', 'm/0002_/.py']],
  ['[!_]*.py', ['a.py'], ['_a.py']],
  [
    'app/(shop)/[post-id]/[[...rest]]/*.tsx',
    ['app/(shop)/[post-id]/[[...rest]]/page.tsx'],
    ['app/shop/page.tsx'],
  ],
  [String.raw`app/\[id\]/*`, ['app/[id]/page.tsx'], ['app/i/page.tsx']],
  ['{{name}}/*.py', ['{{name}}/a.py'], ['name/a.py']],
  [`${'*a'.repeat(40)}${'{a,a}'.repeat(40)}b`, [`${'a'.repeat(200)}b`], ['a'.repeat(200)]],
])('the glob %s', (pattern, matching, others) => {
  expect([...matching, ...others].filter(globMatcher(pattern))).toEqual(matching);
});
