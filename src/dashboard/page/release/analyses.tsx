import type { VNode } from 'preact';
import type { Analysis, ExperimentShown, Metric, Standing } from '../../../inspect/screens/release.js';
import { timeText } from '../parts/times.js';
import { Some } from '../parts/some.js';
import { Badge, counted, Images, availableText } from '../parts/text.js';
import { Plot } from './plot.js';
import { ListSection, type Remarked } from './section.js';
import { TimeLeft } from './timeline.js';

export const Analyses = (given: Remarked<readonly Analysis[]>): VNode => (
  <ListSection title="Analysis" {...given}>
    {analyses => (
      <Some items={analyses} first={3}>
        {some => (
          <div class="runs">
            {some.map(({ name, purpose, state, message, metrics }) => (
              <div key={name} class="run" style={{ '--metrics': metrics.length }}>
                <div class="line">
                  <h3>{purpose}</h3>
                  <Badge state={state} />
                  <code class="hint last">{name}</code>
                </div>
                {message && <p>{message}</p>}
                <Metrics metrics={metrics} />
              </div>
            ))}
          </div>
        )}
      </Some>
    )}
  </ListSection>
);

const isTroubled = ({ state: { tone } }: Metric): number => Number(tone === 'bad' || tone === 'waiting');

/** Those in trouble come first, so that none is behind the button. */
const Metrics = ({ metrics }: Pick<Analysis, 'metrics'>): VNode => (
  <Some items={metrics.toSorted((a, b) => isTroubled(b) - isTroubled(a))} first={12}>
    {some => (
      <div class="metrics">
        {some.map(metric => (
          <MetricCard key={metric.name} metric={metric} />
        ))}
      </div>
    )}
  </Some>
);

const StandingList = ({ rates, evidence, timesOutAt }: Standing): VNode => (
  <div>
    {rates.map(({ side, text }) => (
      <div key={side} class="line">
        {side} <span class="last">{text}</span>
      </div>
    ))}
    {evidence.map(({ towards, share, text }) => (
      <div key={towards} class="line">
        {towards}
        <span class="time-left last">
          {text} <progress value={share} aria-hidden="true" />
        </span>
      </div>
    ))}
    {timesOutAt !== undefined && (
      <div class="line">
        Times out <span class="last">{timeText(timesOutAt)}</span>
      </div>
    )}
  </div>
);

function MetricCard({ metric }: { metric: Metric }): VNode {
  const { name, state, isDryRun, tally, conditions, measurements } = metric;
  const hasNumbers = measurements.some(({ points }) => points.length > 0);
  const latest = measurements.findLast(({ text }) => text !== '');
  return (
    <div class="metric">
      <div class="line">
        <h4>{name}</h4>
        {isDryRun && <span class="tag">dry run</span>}
        <span class="hint">{tally}</span>
        <span class="last">
          <Badge state={state} />
        </span>
      </div>
      {hasNumbers && <Plot metric={metric} />}
      {metric.standing && <StandingList {...metric.standing} />}
      {latest?.points.length === 0 && !metric.standing?.isWhole && <p class="latest">{latest.text}</p>}
      {conditions.length > 0 && <p class="hint">{conditions.join(' · ')}</p>}
      {measurements.length === 0 ? (
        <p class="hint">Nothing has been measured yet.</p>
      ) : (
        <details>
          <summary>{counted(measurements.length, 'measurement')}</summary>
          <table aria-label={`Measurements of ${name}`}>
            <thead>
              <tr>
                <th>Time</th>
                <th>Result</th>
                <th>Value</th>
              </tr>
            </thead>
            <tbody>
              {measurements.toReversed().map(({ at, state, text }, index) => (
                <tr key={index}>
                  <td class="unbroken">{timeText(at)}</td>
                  <td>
                    <Badge state={state} />
                  </td>
                  <td>
                    <code>{text}</code>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        </details>
      )}
    </div>
  );
}

export const Experiments = (given: Remarked<readonly ExperimentShown[]>): VNode => (
  <ListSection title="Experiments" {...given}>
    {experiments =>
      experiments.map(({ name, state, message, clock, templates }) => (
        <div key={name} class="run">
          <div class="line">
            <h3>{name}</h3>
            <Badge state={state} />
            <span class="last">{clock && <TimeLeft {...clock} />}</span>
          </div>
          {message && <p>{message}</p>}
          <ul class="metrics">
            {templates.map(({ name, state, images, pods }) => (
              <li key={name} class="metric">
                <div class="line">
                  <h4>{name}</h4>
                  <span class="last">
                    <Badge state={state} />
                  </span>
                </div>
                <div class="line hint">
                  <Images images={images} />
                  <span class="last">{availableText(pods)}</span>
                </div>
              </li>
            ))}
          </ul>
        </div>
      ))
    }
  </ListSection>
);
