import { calling, submit } from './agent.ts';

/** A library, an application that uses it, and a model that changes both. */
export const LIBRARY = {
  'src/money.js':
    'export function total(prices) {\n  return prices.reduce((sum, price) => sum + price, 0);\n}\n',
  '.hula.yml': 'checks: [{ name: test, run: node --check src/money.js }]',
  'package.json': '{ "name": "money", "type": "module" }',
};
export const APPLICATION = {
  'src/receipt.js':
    "import { total } from 'money';\n\nexport const receipt = (prices) => `Total: ` + total(prices);\n",
  '.hula.yml': 'checks: [{ name: test, run: node --check src/receipt.js }]',
  'package.json': '{ "name": "shop", "type": "module" }',
};

export const RECEIPT_ISSUE = { title: 'Show euros on the receipt', description: 'The total is in cents.' };
const FORMAT = 'export const inEuros = (cents) => (cents / 100).toFixed(2);\n';

export function overallPlan(waitsFor) {
  return {
    summary: 'The library formats amounts, and the shop uses that.',
    interface: '`inEuros(cents: number): string`, exported by money',
    assumptions: ['Prices are cents.'],
    split: [
      { repo: 'money', title: 'Add inEuros', description: 'Export it beside total.' },
      { repo: 'shop', title: 'Use inEuros', description: 'On the receipt.', waitsFor },
    ],
  };
}

/** It goes by the prompt alone, so a call that is repeated gets the same answer. */
export function answerForGroup({ step, prompt }, waitsFor) {
  if (prompt.includes('submit one overall plan'))
    return prompt.includes('In money:\n')
      ? calling(['submit', overallPlan(waitsFor)])
      : calling(['view', { path: 'src/receipt.js' }], ['view', { repo: 'money', path: 'src/money.js' }]);

  const isLibrary = prompt.includes('This task is part 1 ');
  const path = isLibrary ? 'src/money.js' : 'src/receipt.js';
  if (step === 'files') return JSON.stringify({ files: [{ path, reason: 'It has the total.' }] });
  if (step === 'plan')
    return JSON.stringify({
      summary: 'Amounts are in euros.',
      steps: [{ path, action: 'modify', change: 'As planned.' }],
    });
  if (step !== 'code') return undefined;

  const edit = (old_text, new_text) => ['edit', { path, old_text, new_text }];
  if (isLibrary)
    return calling(edit('export function', `${FORMAT}\nexport function`), submit('Added inEuros.'));
  return prompt.includes('In money:\n')
    ? calling(
        edit('{ total }', '{ inEuros, total }'),
        edit('total(prices);', 'inEuros(total(prices));'),
        submit('Used inEuros.'),
      )
    : calling(
        ['search', { repo: 'money', text: 'inEuros' }],
        ['create', { repo: 'money', path: 'a.js', content: '1' }],
        ['view', { path: 'src/money.js' }],
      );
}
