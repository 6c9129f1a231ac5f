const CODE_SPAN = /((?<!`)`[^`\n]+`(?!`))/;

/** Mentions, issue references and slash commands, which a forge would act on. */
const REFERENCES = [
  /(?<!\w)@(?:[\w/-]+|"[^"\n]{1,100}")|@\{[^}\s]+\}/,
  /(?:\b[\w.-]+\/[\w.-]+)?[#!]\d+\b|\bGH-\d+\b/,
  /\bhttps?:\/\/[^\s`]+\/(?:issues|pulls?|merge_requests|work_items)\/\d+/,
  /(?<=^[ \t]{0,8})\/\w+/,
  // GitLab closes a Jira issue after these words, and Jira takes `#word` in a commit for a command.
  /(?<=\b(?:clos|fix|resolv|implement)\w{0,3}:? )[a-z]\w+-\d+\b|(?<!\S)#[a-z][\w-]*/,
];
const REFERENCE = new RegExp(`(${REFERENCES.map(({ source }) => source).join('|')})`, 'gim');

/** Wraps mentions, references and commands in code spans, which forges ignore. For commit messages and titles. */
export function escapeReferences(text: string): string {
  return outsideCode(text, (prose) => prose.replaceAll('`', "'").replace(REFERENCE, '`$1`'));
}

/** Escapes untrusted text as a single line of literal Markdown. Code spans are kept. */
export function inlineText(text: string): string {
  const escapeMarkup = (prose: string): string => prose.replace(/[\\`*_[\]<>|~&#]|^[-+]/g, '\\$&');
  return outsideCode(text.replace(/\s+/g, ' ').trim(), (prose) =>
    prose
      .split(REFERENCE)
      .map((part, index) => (index % 2 ? codeSpan(part) : escapeMarkup(part)))
      .join(''),
  );
}

export function codeSpan(text: string): string {
  const ticks = '`'.repeat(longestTickRun(text) + 1);
  const padding = ticks.length > 1 ? ' ' : '';
  return `${ticks}${padding}${text.replace(/\s/g, ' ')}${padding}${ticks}`;
}

/** A fenced block that its own content cannot close. */
export function codeBlock(text: string, language = ''): string {
  const fence = '`'.repeat(Math.max(3, longestTickRun(text) + 1));
  return `${fence}${language}\n${text.replace(/\n$/, '')}\n${fence}`;
}

function longestTickRun(text: string): number {
  return (text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);
}

function outsideCode(text: string, rewrite: (prose: string) => string): string {
  return text
    .split(CODE_SPAN)
    .map((part, index) => (index % 2 ? part : rewrite(part)))
    .join('');
}
