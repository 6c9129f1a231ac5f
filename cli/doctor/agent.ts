import { PRESETS } from '../../lib/agent/external-presets.ts';
import { findModel } from '../../lib/config/models.ts';
import { sandboxModeFor } from '../../lib/config/repositories.ts';
import type { Settings } from '../../lib/config/settings.ts';
import { findOnPath } from '../../lib/system/programs.ts';
import type { Finding } from './finding.ts';

/** Says nothing unless a preset is chosen. */
export async function checkExternalAgent(settings: Settings): Promise<Finding[]> {
  const { preset } = settings.config.strategies.external;
  if (!preset) return [];
  const name = 'External agent';
  const { program, npmPackage, api } = PRESETS[preset];
  const path = findOnPath(program, settings.inherited.PATH);
  const model = findModel(settings, null, 'code');

  const findings: Finding[] = [];
  // A container's image may have it.
  if (!path && sandboxModeFor(settings) !== 'container') {
    const fix = `Run \`npm install --global ${npmPackage}\` on each worker.`;
    findings.push({ name, level: 'warning', detail: `${program} is not on PATH`, fix });
  }
  if (api && model && model.api !== api) {
    const detail = `${preset} needs a model with api: ${api}, and ${model.model} has api: ${model.api}`;
    findings.push({ name, level: 'warning', detail, fix: 'Unless its server has both, use another model.' });
  }
  return findings.length > 0
    ? findings
    : [{ name, level: 'ok', detail: `${preset}${path ? `, at ${path}` : ''}` }];
}
