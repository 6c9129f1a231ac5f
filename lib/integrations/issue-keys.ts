import type { Connection } from '../config/schema.ts';

const PROJECT = String.raw`((?:(?!\.+/)[\w.-]+/)+?(?!\.+[/#])[\w.-]+)`;
const IN_LINK = new RegExp(`^${PROJECT}(?:/-)?/(?:issues|work_items)/(\\d{1,9})(?:/|$)`, 'i');
const AS_KEY = new RegExp(`^${PROJECT}#(\\d{1,9})$`);

/** Parses a pasted link, if it points to the connection's site. */
export function linkWithin({ url }: Connection, text: string): URL | undefined {
  const home = new URL(`${url}/`);
  const address = text.includes('://') ? text : `${home.protocol}//${text}`;
  const link = URL.canParse(address) ? new URL(address) : undefined;
  return link?.host === home.host && link.pathname.startsWith(home.pathname) ? link : undefined;
}

/** An issue on a forge is known as `group/project#12`, in lower case. */
export function forgeIssueId(project: string, number: number | string): string {
  return `${project.toLowerCase()}#${Number(number)}`;
}

export function splitIssueId(id: string): { project: string; number: number } {
  const [project = '', number] = id.split('#');
  return { project, number: Number(number) };
}

export function locateOnForge(connection: Connection, text: string): string | undefined {
  const link = linkWithin(connection, text);
  const path = link?.pathname.slice(new URL(`${connection.url}/`).pathname.length) ?? '';
  // On GitHub's project boards, the selected issue is in the query string.
  const onBoard = link?.searchParams
    .get('issue')
    ?.replace(/\|(\d+)$/, '#$1')
    .replace('|', '/');
  const [, project, number = ''] = IN_LINK.exec(path) ?? AS_KEY.exec(onBoard ?? text) ?? [];
  return project && forgeIssueId(project, number);
}

/** The issues of the same project that a text names as `#12`. */
export function mentionedIssues(project: string, text: string): { relation: string; id: string }[] {
  const prose = text.replace(/```.*?```|`[^`\n]*`/gs, '');
  return [...prose.matchAll(/(?<![\w/&])#(\d{1,9})\b/g)].map(([, number = '']) => ({
    relation: 'is mentioned',
    id: forgeIssueId(project, number),
  }));
}
