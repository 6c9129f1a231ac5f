import { z } from 'zod';
import { type Lookup, lookupSchema } from '../search/lookups.ts';
import { clip } from '../system/clip.ts';
import { type FittedPrompt, layOut } from './layout.ts';
import { readJson } from './replies.ts';
import { type Brief, closingSections, openingSections, ROLE } from './sections.ts';

const MOST_SEARCHES = 6;

const SYSTEM = `${ROLE}

This step: find the code that must change to resolve the issue. You search in rounds, and see each round's results. \
Answer with one JSON object and nothing else.

To search, with up to ${MOST_SEARCHES} searches a round:
{"searches": [{"class": "Calendar"}, {"method": "add", "class": "Calendar"}, {"method": "parse_date"}, {"code": "tzinfo=None"}]}
A class is shown as its members' signatures, a method whole, and code with the lines around it. Any search can add \
"file" with part of a path.

Once you have seen the cause, and not before, name the files to change and the existing test file where its test belongs:
{"files": [{"path": "src/dates.py", "symbols": ["Calendar.add"], "reason": "Drops the time zone."}]}`;

export interface SearchBrief extends Brief {
  suspects: string;
  rounds: string[];
  isLastRound: boolean;
}

export function searchPrompt(brief: SearchBrief, tokens: number): Promise<FittedPrompt> {
  const { suspects, rounds, isLastRound } = brief;
  return layOut(
    SYSTEM,
    [
      ...openingSections(brief),
      {
        title: 'Code that the failing tests run and the passing ones seldom do (1 is most suspect)',
        text: suspects,
        priority: 'high',
      },
      { title: 'Your searches so far', text: (room) => clip(rounds.join('\n\n'), room, 0.2) },
      ...closingSections(brief),
      { title: 'No rounds are left', text: isLastRound ? 'Name the files now.' : '', priority: 'high' },
    ],
    tokens,
  );
}

const replySchema = z
  .object({ searches: z.array(lookupSchema).nullish(), files: z.array(z.unknown()).nullish() })
  .refine(({ searches, files }) => searches?.length || files?.length, 'needs searches or files');

/** The searches that a reply asks for. There are none once it names files. */
export function parseSearches(reply: string): Lookup[] {
  const { searches, files } = readJson(reply, replySchema);
  return files?.length ? [] : (searches ?? []).slice(0, MOST_SEARCHES);
}
