import { GREETER } from './greeter.ts';

/** A reply that calls tools, each given as a name and its arguments. */
export const calling = (...calls) => ({ calls: calls.map(([name, input]) => ({ name, arguments: input })) });
export const shell = (command) => ['shell', { command }];
export const submit = (summary = 'Done.', extra = {}) => ['submit', { summary, ...extra }];
export const greet = (from, to) => [
  'edit',
  { path: 'src/greet.js', old_text: `'${from} '`, new_text: `'${to} '` },
];

/** What the tools answered, as a request to the model shows it. */
export const resultsIn = ({ body }) =>
  (body.messages ?? body.input)
    .filter((item) => item.role === 'tool' || item.output)
    .map((item) => item.content ?? item.output);

/** The greeter with a suite that runs each script in test/, and reports as TAP. */
export const TESTED = {
  ...GREETER,
  '.hula.yml': 'checks:\n  - name: test\n    run: sh run-tests.sh\n',
  'run-tests.sh': 'for t in test/*.sh; do sh $t || { echo "not ok 1 - $t"; code=1; }; done; exit $code\n',
  'test/polite.sh': '! grep -q Oi src/greet.js\n',
};
export const SPELLING_TEST = 'grep -q Hello src/greet.js\n';
