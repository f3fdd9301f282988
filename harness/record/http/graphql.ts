// The package's root also loads its executor and validator, which slows the start of every command.
import {
  type DocumentNode,
  Kind,
  parse,
  type SelectionSetNode,
  type ValueNode,
  visit,
} from "graphql/language/index.js";
import { getOperationAST } from "graphql/utilities/getOperationAST.js";

const MAX_TOKENS = 50_000;

/** The document that `text` spells, or nothing when it is some other text, such as the words of a search. */
export function graphqlIn(text: string): DocumentNode | undefined {
  if (!text.includes("{")) return undefined;
  try {
    const document = parse(text, { maxTokens: MAX_TOKENS });
    return document.definitions.some(({ kind }) => kind === Kind.OPERATION_DEFINITION) ? document : undefined;
  } catch {
    return undefined;
  }
}

/** For each variable, the argument that it is given to: `productId` for `$id` in `add(productId: $id)`. */
export function argumentsByVariable(document: DocumentNode): Map<string, string> {
  const names = new Map<string, string>();
  const note = ({ name, value }: { name: { value: string }; value: ValueNode }): void => {
    if (value.kind === Kind.VARIABLE) names.set(value.name.value, name.value);
  };
  visit(document, { Argument: note, ObjectField: note });
  return names;
}

/** The top fields of the operation that runs. They are the server's names, unlike an alias or the operation's own. */
export function topFieldsOf(
  document: DocumentNode,
  operationName: string | undefined,
): { names: string[]; isMutation: boolean } | undefined {
  const operation = getOperationAST(document, operationName);
  if (!operation) return undefined;
  const unread = new Map(
    document.definitions.flatMap((one) => (one.kind === Kind.FRAGMENT_DEFINITION ? [[one.name.value, one]] : [])),
  );
  const namesIn = ({ selections }: SelectionSetNode): string[] =>
    selections.flatMap((selection) => {
      if (selection.kind === Kind.FIELD) return selection.name.value === "__typename" ? [] : [selection.name.value];
      if (selection.kind === Kind.INLINE_FRAGMENT) return namesIn(selection.selectionSet);
      const fragment = unread.get(selection.name.value);
      unread.delete(selection.name.value);
      return fragment ? namesIn(fragment.selectionSet) : [];
    });
  return { names: namesIn(operation.selectionSet), isMutation: operation.operation === "mutation" };
}
