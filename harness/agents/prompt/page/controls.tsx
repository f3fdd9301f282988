/** The form's controls. A control's id is its field's name in the API. */
import type { ComponentChildren, JSX } from "preact";
import type { MAX_CHARS } from "../brief/fields.ts";
import { TARGET_GROUPS, TARGETS } from "../brief/targets.ts";

interface Labelled {
  id: string;
  label: string;
}

export function Field({ id, label, children }: Labelled & { children: ComponentChildren }): JSX.Element {
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {children}
    </div>
  );
}

export function TextField(props: {
  id: keyof typeof MAX_CHARS;
  label: string;
  hint: string;
  rows: number;
}): JSX.Element {
  // No maxlength: it would cut a pasted text short without a word. The server names the limit instead.
  return (
    <Field id={props.id} label={props.label}>
      <textarea id={props.id} rows={props.rows} placeholder={props.hint} />
    </Field>
  );
}

export function Choice({
  id,
  label,
  options,
}: Labelled & { options: Array<[value: string, text: string]> }): JSX.Element {
  return (
    <Field id={id} label={label}>
      <select id={id}>
        {options.map(([value, text]) => (
          <option value={value}>{text}</option>
        ))}
      </select>
    </Field>
  );
}

export function Toggle({ id, label }: Labelled): JSX.Element {
  return (
    <label class="toggle">
      <input type="checkbox" id={id} /> {label}
    </label>
  );
}

export function TargetChoice(): JSX.Element {
  return (
    <Field id="harness" label="Target harness">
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

export function Button({
  id,
  label,
  primary,
  hidden,
}: Labelled & { primary?: boolean; hidden?: boolean }): JSX.Element {
  return (
    <button type="button" id={id} class={primary ? "primary" : undefined} hidden={hidden}>
      {label}
    </button>
  );
}
