import { editBlock } from '../../examples/scripted-model.ts';

/** A tiny project, and the answers of a model that fixes it at the first try. */
export const GREETER = {
  'src/greet.js': "export function greet(name) {\n  return 'Helo ' + name;\n}\n",
  'src/farewell.js': "export const farewell = 'Bye';\n",
  'README.md': '# Greeter\n',
};

export const FIXED = GREETER['src/greet.js'].replace('Helo', 'Hello');

export const PLAN = {
  summary: 'The greeting is misspelt.',
  steps: [{ path: 'src/greet.js', action: 'modify', change: 'Spell Hello with two l in greet.' }],
  questions: [],
};

/** What a person says when the agent asks. */
export const THE_ANSWER = 'Hello, as on the sign.';

export function changeGreeting(from, to) {
  return editBlock('src/greet.js', `  return '${from} ' + name;`, `  return '${to} ' + name;`);
}

export const ANSWERS = {
  doctor: 'I have no box.',
  files: JSON.stringify({ files: [{ path: 'src/greet.js', reason: 'Holds the greeting.' }] }),
  plan: JSON.stringify(PLAN),
  code: changeGreeting('Helo', 'Hello'),
  ask: 'It is spelt so.',
  review: JSON.stringify({ criteria: [], findings: [] }),
  lessons: JSON.stringify({ lessons: [] }),
};

export function httpError(status, error, headers = {}) {
  return (response) => {
    response.writeHead(status, { 'content-type': 'application/json', ...headers });
    response.end(JSON.stringify({ error }));
  };
}

export const neverAnswer = () => {};

/** An answer that puts one line in place of the merge conflict that the prompt shows. */
export function resolvingTo(line) {
  return {
    from(prompt) {
      const [conflict] = /^<{7} \w+\n.*?^>{7} \w+$/ms.exec(
        prompt.slice(prompt.indexOf('# The files as they are now')),
      );
      return [
        'src/greet.js',
        `${'<'.repeat(12)} SEARCH`,
        conflict,
        '='.repeat(12),
        line,
        `${'>'.repeat(12)} REPLACE`,
      ].join('\n');
    },
  };
}

/** An answer of the model that is held back until the test lets it go. */
export function heldAnswer(text) {
  const held = {};
  held.answer = new Promise((resolve) => {
    held.release = () => resolve(text);
  });
  return held;
}
