import type { ReactNode } from 'react';
import type { ServiceStatus } from '../../contracts/api.ts';
import { DEFAULT_PRIORITY } from '../../contracts/priority.ts';
import { GATES, type Gate, type StrategyName } from '../../contracts/task.ts';
import { BudgetFields } from '../ui/BudgetFields.tsx';
import { Checkbox, Input, Select } from '../ui/Field.tsx';
import { ModelSelect } from '../ui/ModelSelect.tsx';
import { PrioritySelect } from '../ui/Priority.tsx';
import { capitalised } from '../ui/text.ts';
import { useDefaults } from './defaults.ts';
import type { FormProps } from './form.ts';

export function Options({ form, change, status }: FormProps & { status: ServiceStatus }): ReactNode {
  const defaults = useDefaults(form);
  const isRequired = (gate: Gate): boolean => status.requiredGates.includes(gate);
  const waits = (gate: Gate): boolean =>
    isRequired(gate) || (form.review ?? defaults?.review ?? GATES).includes(gate);
  const toggle = (gate: Gate): void =>
    change({ review: GATES.filter((other) => waits(other) !== (other === gate)) });

  return (
    <>
      <fieldset className="field">
        <legend>Wait for a person to review</legend>
        <div className="row wrap loose">
          {GATES.map((gate) => (
            <label key={gate} className="check">
              <input
                type="checkbox"
                checked={waits(gate)}
                disabled={isRequired(gate)}
                onChange={() => toggle(gate)}
              />
              {capitalised(gate)}
              {isRequired(gate) && <small>(required)</small>}
            </label>
          ))}
        </div>
        {waits('files') && waits('plan') && (
          <div className="row wrap">
            <Checkbox
              label="In one sitting"
              checked={form.filesWithPlan ?? defaults?.filesWithPlan ?? false}
              onChange={(filesWithPlan) => change({ filesWithPlan })}
            />
            <small>One approval then stands for the files and the plan.</small>
          </div>
        )}
        {!waits('code') && (
          <small className="warning">The code will be pushed without anyone having seen it.</small>
        )}
      </fieldset>

      <PrioritySelect
        none={form.source === 'link' ? "The issue's own" : undefined}
        value={form.priority ?? (form.source === 'link' ? undefined : DEFAULT_PRIORITY)}
        onChange={(priority) => change({ priority })}
      />

      {/* The browser cannot point at a wrong field that is folded away. */}
      <details onInvalidCapture={({ currentTarget }) => currentTarget.setAttribute('open', '')}>
        <summary>Strategy, model, reviewers and budget</summary>
        <div className="stack">
          <div className="fields">
            <Select
              label="Strategy"
              value={form.strategy}
              onChange={(strategy) => change({ strategy: strategy as StrategyName })}
            >
              <option value="">{defaults ? `Default (${defaults.strategy})` : 'Default'}</option>
              {status.strategies.map((name) => (
                <option key={name}>{name}</option>
              ))}
            </Select>
            <ModelSelect
              status={status}
              current={defaults?.model}
              value={form.model}
              onChange={(model) => change({ model })}
            />
            <Input
              label="Reviewers"
              placeholder={defaults?.reviewers.join(', ') || 'Anyone'}
              value={form.reviewers}
              onChange={(reviewers) => change({ reviewers })}
            />
            <Select
              label="A model reviews the code first"
              value={String(form.modelReview ?? '')}
              onChange={(choice) => change({ modelReview: choice ? choice === 'true' : undefined })}
            >
              <option value="">Default</option>
              <option value="true">Yes</option>
              <option value="false">No</option>
            </Select>
          </div>
          <BudgetFields
            value={form.budget}
            defaults={status.budget}
            onChange={(budget) => change({ budget })}
          />
        </div>
      </details>
    </>
  );
}
