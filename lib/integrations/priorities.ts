import { PRIORITIES, type Priority } from '../../contracts/priority.ts';

/** Major is the default of Jira's older scheme. The words with hyphens are Kubernetes'. */
const NAMES: Record<Priority, RegExp> = {
  urgent: /^(p?0|urgent|critical|blocker|highest|immediate|emergency|very high|critical urgent)$/,
  high: /^(p?1|high|important|important soon)$/,
  normal: /^(p?2|normal|medium|major|moderate|important longterm)$/,
  low: /^(p?[3-5]|low|lowest|very low|minor|trivial|backlog)$/,
};

/** Without emoji and punctuation, in lower case. */
const wordsOf = (name: string): string => (name.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).join(' ');
const named = (words: string): Priority | undefined => PRIORITIES.find((level) => NAMES[level].test(words));

/** From a name that is known to be a priority's. In "1 - Critical", the word says more than the number. */
export function priorityNamed(name: string): Priority | undefined {
  const words = wordsOf(name);
  return named(words.replace(/^p?\d /, '')) ?? named(/^p?\d\b/.exec(words)?.[0] ?? '');
}

function priorityOfLabel(label: string): Priority | undefined {
  const words = wordsOf(label);
  const level = words.replace(/^(priority|prio|pri|p) | (priority|prio)$/, '');
  // Alone, "major" or "low" may be about a version, a risk or an effort.
  const isAboutPriority = level !== words || /^(p\d\b|(urgent|critical|blocker)$)/.test(words);
  return isAboutPriority ? priorityNamed(level) : undefined;
}

/** The most urgent that any of the labels gives. */
export function priorityOfLabels(labels: string[]): Priority | undefined {
  const given = labels.map(priorityOfLabel);
  return PRIORITIES.find((level) => given.includes(level));
}
