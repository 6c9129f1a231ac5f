import type { Snapshot } from '../../git/snapshot.ts';

const TEMPLATE =
  /^((\.github|\.gitea|\.forgejo|\.bitbucket|docs)\/)?pull_request_template(\.md|\.txt)?$|^\.gitlab\/merge_request_templates\/default\.md$/i;

/** For each part, a pattern for matching template headings, and the heading to use if none matches. */
const SECTIONS = {
  checks: { pattern: /\b(test(s|ed|ing)?|verif\w+|QA)\b/i, heading: '## Checks' },
  issue: { pattern: /\b(issues?|tickets?|jira|fixes|closes|related)\b/i, heading: '' },
  plan: { pattern: /\b(description|summary|what|changes?|overview|proposed)\b/i, heading: '## Summary' },
};
type Part = keyof typeof SECTIONS;

export async function readTemplate(base: Snapshot): Promise<string | undefined> {
  const path = [...base.entries.keys()].find((candidate) => TEMPLATE.test(candidate));
  return path && (await base.readTexts([path])).get(path);
}

/** Inserts each part under its matching heading. The rest of the template is kept, with checkboxes unticked. */
export function fillTemplate(template: string, parts: Record<Part, string>): string {
  const left = new Set((Object.keys(SECTIONS) as Part[]).filter((part) => parts[part]));
  const filled = template
    .replace(/^---\n.*?\n---\n/s, '')
    .replace(/<!--.*?-->|```.*?```|^#{1,6} [^\n]+/gms, (piece) => {
      const isHeading = piece.startsWith('#') && !/\b(checklist|type of)\b/i.test(piece);
      const part = isHeading && [...left].find((name) => SECTIONS[name].pattern.test(piece));
      if (!part) return piece;
      left.delete(part);
      return `${piece}\n\n${parts[part]}\n`;
    });

  const unmatched = (['issue', 'plan', 'checks'] as const)
    .filter((part) => left.has(part))
    .flatMap((part) => [SECTIONS[part].heading, parts[part]]);
  return [...unmatched, filled.trim()].filter(Boolean).join('\n\n');
}
