/** What is wrong with one field of a manifest. `field` is its full path, such as `spec.template.spec.containers[0].image`. */
export interface Problem {
  readonly field: string;
  readonly message: string;
}
