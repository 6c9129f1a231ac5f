import { keepPreviousData, useQuery } from '@tanstack/react-query';
import { ChartNoAxesColumn, Download } from 'lucide-react';
import type { ReactNode } from 'react';
import { API_PATH } from '../../contracts/api.ts';
import { GROUPINGS, type Grouping, type Insights } from '../../contracts/insights.ts';
import { get, withQuery } from '../data/client.ts';
import { useTitle } from '../hooks/title.ts';
import { setParameters, useParameters } from '../hooks/url.ts';
import { Empty } from '../ui/Empty.tsx';
import { Input, Select } from '../ui/Field.tsx';
import { Loaded } from '../ui/Loaded.tsx';
import { Segments } from '../ui/Segments.tsx';
import { Section } from './parts.tsx';
import { Breakdown, Funnel, Gates, Stops, SurveyResults, TimeAndCost } from './sections.tsx';

const NAMES: Record<Grouping, string> = {
  repo: 'Repository',
  model: 'Model',
  strategy: 'Strategy',
  week: 'Week',
  month: 'Month',
};
const CHOICES = ['repo', 'model', 'strategy'] as const;
const EXPORTS = { 'insights.csv': 'Figures', 'surveys.csv': 'Responses' };

export function InsightsPage(): ReactNode {
  useTitle('Insights');
  const parameters = useParameters();
  const by = GROUPINGS.find((grouping) => grouping === parameters.get('by')) ?? 'repo';
  const filter = {
    by,
    ...Object.fromEntries([...CHOICES, 'from', 'to'].map((name) => [name, parameters.get(name)])),
  };
  const query = useQuery({
    queryKey: ['insights', filter],
    queryFn: ({ signal }) => get<Insights>('/insights', filter, signal),
    placeholderData: keepPreviousData,
  });
  const bound = (name: string) => ({
    value: parameters.get(name) ?? '',
    onChange: (value: string) => setParameters({ [name]: value }),
  });

  return (
    <div className="page stack loose">
      <div className="row wrap">
        <h1 className="grow">Insights</h1>
        {Object.entries(EXPORTS).map(([file, title]) => (
          <a key={file} className="button small" href={withQuery(`${API_PATH}/${file}`, filter)} download>
            <Download /> {title} as CSV
          </a>
        ))}
      </div>
      <search className="fields">
        {CHOICES.map((name) => (
          <Select key={name} label={NAMES[name]} {...bound(name)}>
            <option value="">Any</option>
            {query.data?.choices[name].map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </Select>
        ))}
        <Input type="date" label="Started from (UTC)" max="9999-12-31" {...bound('from')} />
        <Input type="date" label="Started until (UTC)" max="9999-12-31" {...bound('to')} />
      </search>
      <Loaded query={query}>
        {(insights) =>
          insights.total.tasks === 0 ? (
            <Empty icon={ChartNoAxesColumn} title="No tasks to count">
              <p>Insights cover the human-reviewed tasks that match the filters.</p>
              {(parameters.get('from') || parameters.get('to')) && (
                <p>Dates are in UTC, where today is {new Date().toISOString().slice(0, 10)}.</p>
              )}
            </Empty>
          ) : (
            <>
              <Funnel insights={insights} />
              <Section title="Side by side">
                <Segments
                  label="Group by"
                  options={NAMES}
                  value={by}
                  onChange={(value) => setParameters({ by: value })}
                />
                <Breakdown insights={insights} heading={NAMES[by]} />
              </Section>
              <Stops figures={insights.total} />
              <TimeAndCost figures={insights.total} />
              <Gates figures={insights.total} />
              <SurveyResults insights={insights} />
            </>
          )
        }
      </Loaded>
    </div>
  );
}
