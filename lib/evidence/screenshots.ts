import { z } from 'zod';
import { oneLine } from '../../contracts/wording.ts';
import { describeImage, LARGEST_IMAGE } from '../attachments/images.ts';
import { asTestCheck } from '../checks/reproduction.ts';
import type { WorkspaceContext } from '../environment/context.ts';
import { readOutputBytes } from '../environment/sandbox/sandbox.ts';
import { withWorkspace } from '../environment/workspace.ts';
import { shellWord } from '../system/shell.ts';

export const SCREENSHOT_FILE = 'hula-screenshot.png';
export const SCREENSHOT_TIMEOUT = '4m';
const START_SECONDS = 120;
const SIZES = { desktop: '1280,900', phone: '500,900' };
/** Debian's wrapper on PATH needs files in /etc that the sandbox lacks. */
export const BROWSERS = ['/usr/lib/chromium/chromium', 'chromium', 'chromium-browser', 'google-chrome'];
const BROWSER_FLAGS = [
  // Its own sandbox cannot start inside ours.
  '--headless --no-sandbox --no-zygote --disable-gpu --disable-crash-reporter --no-proxy-server',
  '--disable-background-networking --disable-component-update --no-first-run',
  '--hide-scrollbars --force-prefers-reduced-motion --virtual-time-budget=5000 --timeout=45000',
].join(' ');

export const pageSchema = z.object({
  command: z
    .string()
    .trim()
    .min(1)
    .max(2_000)
    .describe('Builds, seeds and serves the application, from the root of the repository'),
  url: z
    .string()
    .trim()
    .max(1_000)
    .refine(
      (url) => URL.canParse(url) && /^https?:\/\/(localhost|127\.0\.0\.1)(:\d+)?(\/\S*)?$/.test(url),
      'must be an address on localhost, such as http://localhost:3000/cart',
    )
    .describe('On localhost. It is only opened: nothing is clicked or typed'),
  size: z.enum(['desktop', 'phone']).optional(),
});
export type Page = z.infer<typeof pageSchema>;

/** Chromium takes a picture of an error as of any page, and does not say that it was one. */
function refuseServerError(host: string, port: string, path: string): string {
  const request = `printf 'GET %s HTTP/1.1\\r\\nHost: %s\\r\\nConnection: close\\r\\n\\r\\n' ${shellWord(path)} ${shellWord(host)}`;
  return `status=$(for host in 127.0.0.1 ::1; do { ${request} >&3; read -t 60 _ code _ <&3; echo $code; break; } 3<>/dev/tcp/$host/${port}; done 2>/dev/null)
[[ $status != 5* ]] || fail "The page answered with the status \${status:0:3}."`;
}

/** Starts the server, waits for its port, takes the picture and ends the server. Its last line says what failed. */
export function screenshotScript({ command, url, size = 'desktop' }: Page): string {
  const { host, port, protocol, pathname, search } = new URL(url);
  const isUp = ['127.0.0.1', '::1']
    .map((host) => `(: <>/dev/tcp/${host}/${port || (protocol === 'https:' ? 443 : 80)})`)
    .join(' || ');
  const script = `out="\${TMPDIR:-/tmp}/${SCREENSHOT_FILE}"; rm -f "$out"
browser=$(for name in ${BROWSERS.join(' ')}; do command -v $name && break; done)
[ "$browser" ] || { echo "Chromium is not installed on the worker, or the sandbox cannot read it."; exit 1; }
is_up() { { ${isUp}; } 2>/dev/null; }
is_up && { echo "Something listens on that port already. Stop it, or use another port."; exit 1; }
work=$(mktemp -d); set -m
bash -c ${shellWord(command)} >"$work/log" 2>&1 </dev/null & server=$!
set +m; trap 'kill -9 -- -$server 2>/dev/null; rm -rf "$work"' EXIT
fail() { tail -c 1500 "$work/log"; echo; echo "$1"; exit 1; }
until is_up; do
  kill -0 -- -$server 2>/dev/null || fail "The command ended before anything listened on the port."
  [ $SECONDS -lt ${START_SECONDS} ] || fail "Nothing listened on the port within ${START_SECONDS} seconds."
  sleep 0.2
done
${protocol === 'http:' ? refuseServerError(host, port || '80', pathname + search) : ''}
"$browser" ${BROWSER_FLAGS} --ignore-certificate-errors --user-data-dir="$work/profile" --window-size=${SIZES[size]} --screenshot="$out" ${shellWord(url)} >>"$work/log" 2>&1
[ -s "$out" ] || fail "Chromium took no picture."`;
  return `bash -c ${shellWord(script)}`;
}

/** Takes a picture of a page as a tree serves it, in a sandbox of its own. A string says why there is none. */
export function takeScreenshot(
  context: WorkspaceContext,
  tree: string,
  page: Page,
): Promise<Buffer | string> {
  return withWorkspace(context, tree, async (workspace, failure) => {
    if (failure) return failure.message;
    const { before, env } = asTestCheck(context, page.command);
    const options = { before, env, withServices: true, timeout: SCREENSHOT_TIMEOUT };
    const { exitCode, ending, output } = await workspace.run(screenshotScript(page), options);
    if (exitCode !== 0) return exitCode === null ? `It ${ending}.` : describeFailure(output);
    const bytes = await readOutputBytes(workspace.sandbox, SCREENSHOT_FILE, LARGEST_IMAGE.bytes + 1);
    return bytes && bytes.length <= LARGEST_IMAGE.bytes && describeImage(bytes)
      ? bytes
      : 'The picture is too large, or is no image.';
  });
}

function describeFailure(output: string): string {
  const lines = output.trim().split('\n');
  const cause = lines.pop() ?? '';
  const log = oneLine(lines.join(' ')).slice(-300);
  return log ? `${cause} Its output ends: ${log}` : cause;
}
