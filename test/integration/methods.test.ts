import { expect, test } from 'vitest';
import { calling, resultsIn } from '../support/agent.ts';
import { FIXED } from '../support/greeter.ts';
import { Repo } from '../support/repo.ts';
import { requireTool, toolsPath } from '../support/servers.ts';
import { useSystem } from '../support/system.ts';

const KEY = 'sk-made-up-for-this-test';
const system = useSystem(() => ({ HULA_SANDBOX: 'bubblewrap', PATH: toolsPath, OPENAI_API_KEY: KEY }));

test("the real OpenCode does the coding step, and reaches neither the key nor HULA's API", {
  timeout: 600_000,
}, async () => {
  requireTool('opencode');
  system.configure({ strategies: { external: { preset: 'opencode' } } });
  const filePath = '/workspace/repo/src/greet.js';
  const command = `env; curl -sS -m 5 ${system.api.url}/healthz; curl -sS -m 5 -x "\${OPENAI_BASE_URL%/v1}" --noproxy '' ${system.api.url}/healthz`;
  const code = [
    calling(['read', { filePath }]),
    calling(['edit', { filePath, oldString: 'Helo', newString: 'Hello' }]),
    calling(['bash', { command, description: 'Look around' }]),
    'Spelt Hello right.',
  ];
  const task = await system.start({ strategy: 'external', review: ['code'], script: { code } });

  const review = await task.atLast();
  expect(review, review.blocked?.reason).toMatchObject({
    code: {
      strategy: 'external',
      notes: 'Spelt Hello right.',
      files: [{ path: 'src/greet.js' }],
      stopReason: 'passed',
    },
    usage: { calls: 6 },
  });
  const last = task.requests('code').at(-1);
  expect(last.headers.authorization).toBe(`Bearer ${KEY}`);
  expect(resultsIn(last).at(-1)).toMatch(/OPENAI_API_KEY=relay-.*Failed to connect.*did not reach/s);
  expect(last.prompt).not.toContain(KEY);

  const { branch } = await task.decide('approve');
  expect(`${task.repo.bytes('show', `${branch}:src/greet.js`)}`).toBe(FIXED);
});

test("real pytest's coverage points at the faulty method", { timeout: 600_000 }, async () => {
  const repo = Repo.create({
    'pytest.ini': '[pytest]\n',
    'shop.py':
      'class Cart:\n    def total(self, n):\n        return n * 2\n\n    def tax(self, n):\n        return self.total(n) + 1\n',
    'test_tax.py':
      'from shop import Cart\n\ndef test_tax():\n    assert Cart().tax(1) == 4\n\ndef test_old():\n    assert Cart().total(1) == 0\n',
    'test_total.py':
      'import pytest\nfrom shop import Cart\n\n@pytest.mark.parametrize("n", [1, 2, 3])\ndef test_total(n):\n    assert Cart().total(n) == 2 * n\n',
  });
  const script = { search: JSON.stringify({ files: [{ path: 'shop.py', symbols: ['tax'] }] }) };
  const task = await system.start({
    strategy: 'autocoderover',
    repo,
    issue: { title: 'test_tax.py::test_tax fails' },
    script,
  });

  expect((await task.atLast()).files).toMatchObject([{ path: 'shop.py', symbols: ['Cart.tax'] }]);
  expect(task.prompts('search')[0], await task.timeline()).toContain(
    '- 1.00 Cart.tax, shop.py:6\n- 0.50 Cart.total, shop.py:3',
  );
});
