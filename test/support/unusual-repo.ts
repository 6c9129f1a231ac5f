import { GREETER } from './greeter.ts';

/** Detection finds no test here: there is no manifest, and the tests need a variable and a generated file. */
export const UNUSUAL = {
  ...GREETER,
  '.gitignore': 'generated/\n',
  'tools/generate.sh': 'mkdir -p generated && echo Ada > generated/name.txt\n',
  'spec/greet.spec.mjs': `
    import assert from 'node:assert';
    import { readFileSync } from 'node:fs';
    import { test } from 'node:test';
    const name = readFileSync(process.env.NAME_FILE, 'utf8').trim();
    const source = readFileSync('src/greet.js', 'utf8');
    const { greet } = await import('data:text/javascript,' + encodeURIComponent(source));
    test('names the person', () => assert.match(greet(name), /Ada/));
    test('says Hello', () => assert.match(greet(name), /Hello/));`,
};

export const RECIPE = {
  env: { NAME_FILE: 'generated/name.txt' },
  setup: ['sh tools/generate.sh'],
  checks: [{ name: 'tests', run: 'node --test spec/greet.spec.mjs' }],
};
