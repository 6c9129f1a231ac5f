import type { Snapshot } from '../../git/snapshot.ts';

const TEMPLATE =
  /^((\.github|\.gitea|\.forgejo|\.bitbucket|docs)\/)?pull_request_template(\.md|\.txt)?$|^\.gitlab\/merge_request_templates\/default\.md$/i;

/** Each part, with the headings that ask for it, and the one that it gets if none does. */
const PLACES = {
  checks: { asks: /\b(test(s|ed|ing)?|verif\w+|QA)\b/i, heading: '## Checks' },
  issue: { asks: /\b(issues?|tickets?|jira|fixes|closes|related)\b/i, heading: '' },
  plan: { asks: /\b(description|summary|what|changes?|overview|proposed)\b/i, heading: '## Plan' },
};
type Part = keyof typeof PLACES;

export async function readTemplate(base: Snapshot): Promise<string | undefined> {
  const path = [...base.entries.keys()].find((candidate) => TEMPLATE.test(candidate));
  return path && (await base.readTexts([path])).get(path);
}

/** Puts each part under the heading that asks for it. The rest of the template stays, and its boxes stay for a person to tick. */
export function fillTemplate(template: string, parts: Record<Part, string>): string {
  const left = new Set((Object.keys(PLACES) as Part[]).filter((part) => parts[part]));
  const filled = template
    .replace(/^---\n.*?\n---\n/s, '')
    .replace(/<!--.*?-->|```.*?```|^#{1,6} [^\n]+/gms, (piece) => {
      const isHeading = piece.startsWith('#') && !/\b(checklist|type of)\b/i.test(piece);
      const part = isHeading && [...left].find((name) => PLACES[name].asks.test(piece));
      if (!part) return piece;
      left.delete(part);
      return `${piece}\n\n${parts[part]}\n`;
    });

  const unasked = (['issue', 'plan', 'checks'] as const)
    .filter((part) => left.has(part))
    .flatMap((part) => [PLACES[part].heading, parts[part]]);
  return [...unasked, filled.trim()].filter(Boolean).join('\n\n');
}
