import { kindOf } from '../../search/kinds.ts';

const TEST_FOLDER =
  /(^|\/)(tests?|testing|specs?|__(tests|mocks|snapshots|fixtures)__|testdata|e2e)\/|(^|\/)conftest\.py$/i;

/** Tests and all that they need, such as snapshots and pictures. */
export function isTestPath(path: string): boolean {
  return !/(^|\/)src\/main\//.test(path) && (TEST_FOLDER.test(path) || kindOf(path) === 'test');
}
