// Scrolls through a small diff and the paper's largest in one browser, and compares their frames.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Page } from '@playwright/test';
import { ApiClient } from '../cli/client.ts';
import { privateSettings } from '../cli/stack/demo.ts';
import { setUpSample } from '../cli/stack/sample.ts';
import { startStack } from '../cli/stack/stack.ts';
import type { Sample } from '../contracts/review.ts';
import { loadSettings } from '../lib/config/settings.ts';
import { git, gitText } from '../lib/git/run.ts';
import { launchChromium } from './chromium.ts';
import { largeChange } from './large-change.ts';
import { timed } from './load/timing.ts';

/** Scrolls to the end at 3,000 pixels a second, and gives the length of each frame. */
const SCROLL = `new Promise((resolve) => {
  const frames = [];
  let last = performance.now();
  (function frame() {
    const now = performance.now();
    frames.push(now - last);
    scrollBy(0, (now - last) * 3);
    last = now;
    if (scrollY + innerHeight < document.documentElement.scrollHeight - 1) requestAnimationFrame(frame);
    else resolve(frames.slice(1));
  })();
})`;

async function stage(cwd: string, files: Record<string, string>): Promise<void> {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), text);
  }
  await git(['add', '--all'], { cwd });
}

async function taskWithChange(api: ApiClient, { repo: cwd, issue }: Sample, files: number): Promise<string> {
  const { before, after } = largeChange(files);
  await stage(cwd, before);
  await git(['commit', '--message', 'Add orders'], {
    cwd,
    config: { 'user.name': 'HULA', 'user.email': 'hula@localhost' },
  });
  await stage(cwd, after);
  const patch = await gitText(['diff', '--cached'], { cwd });

  const { id } = (
    await api.start({ repo: cwd, issue: { ...issue, key: `FILES-${files}` }, review: ['code'] })
  ).task;
  await api.send(id, 'edit', { revision: (await api.task(id, 120)).revision, patch });
  await api.task(id, 120);
  return id;
}

async function measure(page: Page, address: string): Promise<Record<string, number>> {
  const opening = await timed(() =>
    page.goto(address).then(() => page.locator('.diff-code-insert').first().waitFor()),
  );
  const frames = (await page.evaluate<number[]>(SCROLL)).sort((a, b) => a - b);
  const frameAt = (share: number): number => frames[Math.floor((frames.length - 1) * share)] ?? 0;

  await page.locator('.line-number').last().click();
  const text = 'Twenty key presses..';
  const typing = await timed(() => page.keyboard.type(text));
  await page.evaluate('localStorage.clear()');
  return {
    'first lines shown': opening,
    'median frame': frameAt(0.5),
    '95th percentile frame': frameAt(0.95),
    'longest frame': frameAt(1),
    'key press in a comment': typing / text.length,
  };
}

const home = mkdtempSync(join(tmpdir(), 'hula-bench-'));
const sample = await setUpSample(loadSettings(), home, false, await privateSettings());
const stack = await startStack(sample.settings);
const browser = await launchChromium();
try {
  const api = new ApiClient(stack.url, stack.token);
  const ids = [await taskWithChange(api, sample, 3), await taskWithChange(api, sample, 44)];
  const page = await browser.newPage({ viewport: { width: 1360, height: 900 } });
  const results: Record<string, number>[] = [];
  // The first run only warms the browser's caches.
  for (const id of [ids[0], ...ids])
    results.push(await measure(page, `${stack.url}/tasks/${id}?token=${stack.token}`));

  const [, small = {}, large = {}] = results;
  const rows = Object.entries(small).map(([name, base]) => {
    const other = large[name] ?? 0;
    return {
      name,
      '3 files (ms)': Math.round(base),
      '44 files (ms)': Math.round(other),
      ratio: Number((other / base).toFixed(1)),
    };
  });
  console.table(rows);
} finally {
  await browser.close();
  await stack.stop();
  await sample.stop();
  rmSync(home, { recursive: true, force: true });
}
