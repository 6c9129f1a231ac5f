import { type Browser, chromium } from '@playwright/test';
import { findOnPath } from '../lib/system/programs.ts';

export function launchChromium(): Promise<Browser> {
  const names = ['chromium', 'chromium-browser', 'google-chrome'];
  const executablePath = names.map((name) => findOnPath(name, process.env.PATH)).find(Boolean);
  if (!executablePath) throw new Error(`None of ${names.join(', ')} is on PATH.`);
  return chromium.launch({ executablePath, args: ['--disable-gpu', '--disable-quic'] });
}
