/** A file as it was picked, with its path inside a dropped folder. */
export interface Picked {
  name: string;
  file: Blob;
}

const MOST_FILES = 1000;
export const total = (files: Picked[]) => files.reduce((sum, { file }) => sum + file.size, 0);
export const bytes = (size: number) => (size < 1024 ? `${size} B` : size < 2 ** 20 ? `${Math.round(size / 1024)} KiB` : `${(size / 2 ** 20).toFixed(1)} MiB`);
export const chosen = (files: FileList | null): Picked[] => [...(files ?? [])].map((file) => ({ name: file.webkitRelativePath || file.name, file }));

export function checkRoom(files: Picked[], largest: number) {
  if (files.length > MOST_FILES) throw new Error(`That is over ${MOST_FILES} files. Pack them in an archive.`);
  if (total(files) > largest) throw new Error(`That is ${bytes(total(files))}, and this server takes ${bytes(largest)}. Compress the files, or raise --max-upload.`);
}

async function under(entry: FileSystemEntry): Promise<Picked[]> {
  const name = entry.fullPath.slice(1);
  const unreadable = () => Promise.reject(new Error(`${name} cannot be read. Check that you may open it.`));
  if (entry.isFile) return [{ name, file: await new Promise<File>((done, fail) => (entry as FileSystemFileEntry).file(done, fail)).catch(unreadable) }];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Picked[] = [];
  // A folder comes in batches, and an empty one is its end.
  while (found.length <= MOST_FILES) {
    const batch = await new Promise<FileSystemEntry[]>((done, fail) => reader.readEntries(done, fail)).catch(unreadable);
    if (!batch.length) break;
    for (const child of batch) if (!child.name.startsWith(".")) found.push(...(await under(child)));
  }
  return found;
}

/** Call it within the drop event, after which the browser takes the items away. */
export async function dropped(transfer: DataTransfer): Promise<Picked[]> {
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  const files = entries.length ? (await Promise.all(entries.map(under))).flat() : chosen(transfer.files);
  if (!files.length) throw new Error("There is no file in what was dropped.");
  return files;
}

/** A browser will not send a file that has changed since it was picked, so a live log is copied at once. */
export function copied(files: Picked[]): Promise<Picked[]> {
  const copy = async ({ name, file }: Picked) => {
    const changed = () => Promise.reject(new Error(`${name} changed while it was being read, or may not be opened. Pick it again, or give a copy.`));
    return { name, file: new Blob([await file.arrayBuffer().catch(changed)]) };
  };
  return Promise.all(files.map(copy));
}

export function attach(form: FormData, field: string, files: Picked[]): FormData {
  for (const { name, file } of files) form.append(field, file, name);
  return form;
}
