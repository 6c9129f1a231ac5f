import { join } from 'node:path';
import { AxeBuilder } from '@axe-core/playwright';
import { expect as playwrightExpect } from '@playwright/test';
import { afterAll, afterEach, beforeAll, expect } from 'vitest';
import { launchChromium } from '../../bench/chromium.ts';
import { TOKEN } from './system.ts';

const PATIENCE_MS = 45_000;
const DESKTOP = { width: 1360, height: 900 };
export const PHONE = { width: 375, height: 780 };
const SMALL_PHONE = { width: 320, height: 640 };

export const see = playwrightExpect.configure({ timeout: PATIENCE_MS });

export const button = (page, name) => page.getByRole('button', { name, exact: typeof name === 'string' });
export const region = (page, name) => page.getByRole('region', { name, exact: true });
export const step = (page, name) =>
  page.getByRole('navigation', { name: 'Stages' }).getByRole('link', { name });

/** Returns a function that opens the page as a reviewer with a browser profile of their own. */
export function useBrowser(system) {
  let browser;
  const errors = [];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterEach(async () => {
    await Promise.all(browser.contexts().map((context) => context.close()));
    expect(errors.splice(0)).toEqual([]);
  });
  afterAll(() => browser.close());

  return async function visit(path, { token = TOKEN } = {}) {
    const context = await browser.newContext({ viewport: DESKTOP, reducedMotion: 'reduce' });
    context.setDefaultTimeout(PATIENCE_MS);
    const page = await context.newPage();
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('dialog', (dialog) => errors.push(`A script ran: ${dialog.message()}`));
    page.on(
      'console',
      (message) => /Content.Security.Policy/i.test(message.text()) && errors.push(message.text()),
    );
    page.on('request', (request) => request.url().startsWith(system.api.url) || errors.push(request.url()));

    const address = new URL(path, system.api.url);
    if (token) address.searchParams.set('token', token);
    await page.goto(address.href);
    return page;
  };
}

/**
 * Holds a screen to axe in both themes, and to the widths of two phones. With SCREENSHOTS set to a
 * folder, it also saves a picture of each.
 */
export async function inspect(page, name) {
  const looks = [
    ['light', DESKTOP],
    ['dark', DESKTOP],
    ['light', PHONE],
    ['dark', SMALL_PHONE],
  ];
  await see(page.getByRole('status', { name: 'Loading' })).toHaveCount(0);

  for (const [colorScheme, viewport] of looks) {
    const look = `${name}-${viewport === DESKTOP ? colorScheme : viewport.width}`;
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `${look}.png`) });

    if (viewport !== DESKTOP) {
      expect(await page.evaluate(() => document.documentElement.scrollWidth), look).toBeLessThanOrEqual(
        viewport.width,
      );
    } else {
      const { violations } = await new AxeBuilder({ page }).analyze();
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      expect(
        serious.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
        look,
      ).toEqual([]);
    }
  }
  await page.setViewportSize(DESKTOP);
}
