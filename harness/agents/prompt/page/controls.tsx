/** The form's controls. A control's id is its field's name in the API, and its label is the one that errors use. */
import type { ComponentChildren, JSX } from "preact";
import { type FieldName, LABELS } from "../brief/naming.ts";
import { TARGET_GROUPS, TARGETS } from "../brief/targets.ts";
import { PRESETS } from "../model/providers.ts";

export function Field({ id, children }: { id: FieldName; children: ComponentChildren }): JSX.Element {
  return (
    <div class="field">
      <label for={id}>{LABELS[id]}</label>
      {children}
      <p id={`${id}-offer`} class="offer" hidden />
    </div>
  );
}

export function TextField({ id, hint, rows }: { id: FieldName; hint: string; rows: number }): JSX.Element {
  // No maxlength: it would cut a pasted text short without a word. The server names the limit instead.
  return (
    <Field id={id}>
      <textarea id={id} rows={rows} placeholder={hint} />
    </Field>
  );
}

export function Choice({ id, options }: { id: FieldName; options: Array<[value: string, text: string]> }): JSX.Element {
  return (
    <Field id={id}>
      <select id={id}>
        {options.map(([value, text]) => (
          <option value={value}>{text}</option>
        ))}
      </select>
    </Field>
  );
}

export function Toggle({ id }: { id: FieldName }): JSX.Element {
  return (
    <label class="toggle">
      <input type="checkbox" id={id} /> {LABELS[id]}
    </label>
  );
}

export function TargetChoice(): JSX.Element {
  return (
    <Field id="harness">
      <select id="harness">
        {Object.entries(TARGET_GROUPS).map(([kind, label]) => (
          <optgroup label={label}>
            {TARGETS.filter((target) => target.kind === kind).map(({ name }) => (
              <option value={name} data-kind={kind}>
                {name}
              </option>
            ))}
          </optgroup>
        ))}
      </select>
    </Field>
  );
}

/** The local preset has no URL of its own here, so that it follows the server's. */
export function ProviderChoice(): JSX.Element {
  return (
    <Field id="provider">
      <select id="provider">
        <option value="">Server default</option>
        {Object.entries(PRESETS).map(([id, { label, url }]) => (
          <option value={id} data-url={id === "local" ? undefined : url}>
            {label}
          </option>
        ))}
        <option value="custom">Custom endpoint</option>
      </select>
    </Field>
  );
}

export function Button(props: { id: string; label: string; primary?: boolean; hidden?: boolean }): JSX.Element {
  return (
    <button type="button" id={props.id} class={props.primary ? "primary" : undefined} hidden={props.hidden}>
      {props.label}
    </button>
  );
}
