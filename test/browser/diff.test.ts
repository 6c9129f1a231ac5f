import { expect, test } from 'vitest';
import { largeChange } from '../../bench/large-change.ts';
import { editBlock } from '../../examples/scripted-model.ts';
import { button, inspect, PHONE, region, see, step, useBrowser } from '../support/browser.ts';
import { ANSWERS, changeGreeting, GREETER, PLAN } from '../support/greeter.ts';
import { PNG } from '../support/images.ts';
import { Repo } from '../support/repo.ts';
import { useSystem } from '../support/system.ts';

const system = useSystem();
const visit = useBrowser(system);

async function withPatch(before, after) {
  const repo = Repo.create({ ...GREETER, ...before });
  const task = await system.start({ review: ['code'], repo });
  await task.decide('edit', { patch: `${repo.patchFor(after)}` });
  return task;
}

test('of 44 files and 5,000 lines, only those near the screen are rendered, and a link finds its line', async () => {
  const { before, after } = largeChange();
  const task = await withPatch(before, after);
  const page = await visit(`/tasks/${task.id}`);
  await see(page.getByRole('heading', { name: '44 files' })).toBeVisible();
  await see(page.locator('.toolbar .counts')).toHaveText('+2,508−2,508');
  await see(page.locator('.diff-code-insert').nth(1).locator('.diff-code-edit')).toHaveText([
    'amount',
    'netCents',
  ]);
  expect(await page.locator('.diff-line').count()).toBeLessThan(600);

  await button(page, /module-43\.ts \+/).click();
  await see(region(page, 'src/area-4/module-43.ts').locator('.diff-code-insert').first()).toBeInViewport();
  expect(await page.locator('.diff-line').count()).toBeLessThan(1_200);

  const linked = await visit(`/tasks/${task.id}?revision=4&file=src/area-2/module-20.ts&line=107`);
  await see(linked.locator('.diff-code-selected')).toBeInViewport();
  await see(linked.locator('.diff-code-selected')).toContainText('line.netCents');
  await step(linked, 'Timeline').click();
  await see(linked.getByRole('list', { name: 'Timeline' })).toBeVisible();
});

test('a review works with the keyboard alone', async () => {
  const lines = (changed) =>
    Array.from({ length: 200 }, (_, index) => `${index === 99 ? changed : 'line'} ${index + 1}\r\n`).join('');
  const task = await withPatch({ 'a.txt': lines('old') }, { 'a.txt': lines('new'), 'b.txt': 'b\n' });
  const page = await visit(`/tasks/${task.id}`);
  const file = region(page, 'a.txt');
  const { keyboard } = page;
  async function tabTo(target) {
    await target.waitFor();
    for (
      let presses = 0;
      presses < 40 && !(await target.evaluate((node) => node.matches(':focus')));
      presses++
    )
      await keyboard.press('Tab');
    await see(target).toBeFocused();
  }

  await see(file.locator('.diff-code-insert')).toHaveText('new 100');
  await keyboard.press('j');
  await tabTo(file.getByRole('group'));
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await keyboard.press(key);
  await keyboard.type('jk is text here');
  await keyboard.press('Control+Enter');
  await keyboard.press('ArrowDown');
  await see(button(file, 'Comment on line 99')).toBeFocused();
  await keyboard.press('s');
  await see(file.locator('.diff-split')).toBeVisible();
  await see(button(file, 'Comment on line 99')).toBeFocused();
  await keyboard.press('s');

  await tabTo(button(file, 'Show more below'));
  await keyboard.press('Enter');
  await see(file.locator('.diff-line').last()).toHaveText('143143line 143');
  await keyboard.press('j');
  await keyboard.press('v');
  await see(region(page, 'b.txt').getByLabel('Viewed')).toBeChecked();

  await tabTo(button(page, 'Approve revision 4'));
  await keyboard.press('Enter');
  await see(page.getByText('The change is on a branch')).toBeVisible();
  expect((await task.get('/comments')).comments).toMatchObject([
    { path: 'a.txt', line: 98, text: 'jk is text here' },
  ]);
});

test('a comment among hidden lines appears on its line after a reload, and the choice to publish is kept', async () => {
  const lines = Array.from({ length: 100 }, (_, index) => `line ${index + 1}\n`).join('');
  const task = await withPatch({ 'a.txt': lines }, { 'a.txt': `first\n${lines}` });
  const page = await visit(`/tasks/${task.id}`);
  await button(page, 'Show more below').click();
  for (const line of [29, 30]) await button(page, `Comment on line ${line}`).click();
  await page.getByLabel('Your comment').fill('Here');
  await page.getByLabel('Approving').selectOption('none');

  await page.reload();
  await see(page.locator('.diff-line:has(+ .diff-widget)')).toHaveText(['2930line 29']);
  await see(page.getByLabel('Approving')).toHaveValue('none');
});

test('a link, a comment box and an image are in view, and a draft keeps its line when the checks run again', async () => {
  const numbered = (length, text) => Array.from({ length }, (_, index) => `${text} ${index + 1}\n`).join('');
  const huge = numbered(30_000, 'x'.repeat(70));
  const task = await withPatch(
    { 'huge.txt': huge, 'logo.png': PNG },
    {
      'a.txt': numbered(40, 'wraps '.repeat(150)),
      'b.txt': numbered(80, 'line'),
      'fake.png': '<svg xmlns="http://www.w3.org/2000/svg" onload="alert(1)"/>\0',
      'huge.txt': `first\n${huge}`,
      'logo.png': Buffer.concat([PNG, Buffer.from([0])]),
    },
  );
  const page = await visit(`/tasks/${task.id}?file=b.txt&line=5`);
  await see(region(page, 'a.txt').getByRole('table')).toBeAttached();
  await see(page.locator('.diff-code-selected')).toBeInViewport();

  await page.setViewportSize({ width: 1280, height: 800 });
  const line = button(region(page, 'b.txt'), 'Comment on line 60');
  await page.keyboard.press('Shift');
  await line.evaluate((node) => node.scrollIntoView({ block: 'end' }));
  await line.click();
  await page.keyboard.type('One\ntwo\nthree\nfour');
  const box = await page.getByLabel('Your comment').boundingBox();
  expect(box.y + box.height).toBeLessThan((await region(page, 'Decision').boundingBox()).y);

  await button(page, 'Run again').click();
  await see(button(page, 'Approve revision 5')).toBeVisible();
  const tree = page.getByRole('navigation', { name: 'Changed files' });
  await button(tree, /^b\.txt/).click();
  await see(page.locator('.diff-line:has(+ .diff-widget)')).toHaveText(['60line 60']);

  await button(tree, /^huge\.txt/).click();
  await button(page, 'Show more below').click();
  await see(region(page, 'huge.txt')).toContainText('too large for more of its lines');
  await see(region(page, 'fake.png')).toContainText('A binary file');
  for (const side of ['Before', 'After'])
    await see(page.getByAltText(`logo.png: ${side}`)).toHaveJSProperty('naturalWidth', 64);
  await inspect(page, 'image');

  await button(page, 'Split').click();
  await page.setViewportSize(PHONE);
  await see(page.locator('.diff-split')).toHaveCount(0);
  await see(page.getByRole('banner').getByText('admin')).toBeVisible();
});

test("an attempt has its own note, an answer unfolds a viewed file, and a phone shows a file's preview", async () => {
  const others = Array.from({ length: 12 }, (_, index) => `src/part-${index}.js`);
  const checks = [{ name: 'test', run: '! grep -q Oi src/greet.js' }];
  const repo = Repo.create({
    ...GREETER,
    ...Object.fromEntries(others.map((path) => [path, '// A part\n'])),
    '.hula.yml': JSON.stringify({ checks }),
  });
  const script = {
    plan: [JSON.stringify({ ...PLAN, steps: [], questions: ['Which word?'] }), ANSWERS.plan],
    code: [
      `First try.\n${changeGreeting('Helo', 'Oi')}`,
      `ANSWER 1: It is on the sign.\n${editBlock('README.md', '# Greeter', '# Hello')}`,
    ],
    repair: `Second try.\n${changeGreeting('Oi', 'Hello')}`,
  };
  const task = await system.start({ repo, script });
  await task.decide('edit', { files: ['src/greet.js', ...others] });
  const page = await visit(`/tasks/${task.id}`);
  await page.setViewportSize(PHONE);
  await button(page, /^src\/ ?part-0/).click();
  await see(page.getByText('// A part')).toBeInViewport();
  await button(page, 'Approve revision 2').click();

  await see(page.getByText('A plan with no steps cannot be approved')).toBeVisible();
  await see(button(page, /^Approve/)).toHaveCount(0);
  await button(page, 'Regenerate').click();
  await button(page, 'Approve revision 4').click();

  await button(page, /Attempt 1/).click();
  await see(region(page, 'What the model says')).toHaveText('First try.');
  await button(page, /Attempt 2/).click();
  const file = region(page, 'src/greet.js');
  await button(file, 'Comment on line 2').click();
  await page.getByLabel('Your comment').fill('Why?');
  await file.getByLabel('Viewed').check();
  await button(page, 'Request changes').click();
  await see(file.getByRole('article')).toContainText('It is on the sign.');
});

test("people's and models' text stays text", async () => {
  const tag = '<img src=x onerror=alert(1)>';
  const text = `${tag} ![pixel](${system.api.url}/pixel.png) [click](javascript:alert(2)) __init__.py a*b*c \u202e`;
  const path = `${tag}.js`;
  const script = {
    files: JSON.stringify({ files: [{ path, reason: text }] }),
    plan: JSON.stringify({ ...PLAN, summary: text, questions: [text] }),
    code: `${text}\n\n${ANSWERS.code}${editBlock('constructor', '', `${tag} \u202eevil`)}`,
    repair: 'No.',
  };
  const checks = [{ name: tag, run: `echo '${tag}'; test ! -e constructor` }];
  const repo = Repo.create({ ...GREETER, [path]: `// ${tag}`, '.hula.yml': JSON.stringify({ checks }) });
  const task = await system.start({ review: ['code'], repo, script, issue: { title: `${tag} \u202e` } });
  const { revision } = await task.atRest();
  const page = await visit(`/tasks/${task.id}`);

  await see(region(page, 'constructor')).toContainText(`${tag} ⟨U+202E⟩evil`);
  await see(region(page, `Output of ${tag}`)).toHaveText(tag);
  await inspect(page, 'failing-check');
  await task.decide('edit', {
    revision,
    issue: { description: `# Steps\n\n${text}\n\n- [x] one\n\n\`\`\`\nlog\n\`\`\`` },
    stage: 'code',
  });
  for (const name of ['Code', 'Files', 'Plan', 'Timeline', 'Issue']) {
    await step(page, name).click();
    await see(page.locator('main').getByText(tag).nth(1)).toBeVisible();
    await see(page.locator('main :is(img, script, a[href^="javascript"])')).toHaveCount(0);
    await see(page.locator('main')).not.toContainText('\u202e');
  }
  await see(region(page, 'Issue')).toContainText('[image: pixel] click __init__.py a*b*c');
  await see(page.getByText('decided first')).toHaveCount(0);
  await inspect(page, 'issue');

  const policy = (await fetch(page.url())).headers.get('content-security-policy');
  expect(policy).toMatch(/default-src 'none'; script-src 'self'; style-src 'self'/);
  expect(policy).not.toMatch(/unsafe|data:|\*/);
});
