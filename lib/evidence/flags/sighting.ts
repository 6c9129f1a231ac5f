import type { Flag } from '../../../contracts/evidence.ts';
import type { Line } from './lines.ts';

/** How one kind of sighting is put into words. `{names}` and `{count}` are filled in. */
export interface Wording {
  kind: Flag['kind'];
  one: string;
  /** For several in one file. */
  many?: string;
}

/** One thing that was seen. Those with the same wording and file become one flag. */
export interface Sighting {
  wording: Wording;
  path: string;
  line?: Line;
  name?: string;
}
