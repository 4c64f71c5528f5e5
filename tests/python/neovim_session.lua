-- Uses the language server in the project of test_neovim.py, and records what Neovim shows.
local seen = {}
local client
vim.lsp.config("*", { on_exit = function(status) seen.exit_status = status end })

local function open(path)
  vim.api.nvim_set_current_buf(vim.fn.bufadd(path))
  assert(vim.wait(20000, function()
    client = vim.lsp.get_clients({ bufnr = 0 })[1]
    return client ~= nil
  end, 2))
end

local function ask(method, more)
  local params = vim.lsp.util.make_position_params(0, client.offset_encoding)
  params = vim.tbl_extend("force", params, more or {})
  local response = assert(client:request_sync("textDocument/" .. method, params, 20000, vim.fn.bufnr()))
  assert(not response.err, vim.inspect(response.err))
  return response.result
end

local function text()
  return table.concat(vim.api.nvim_buf_get_lines(0, 0, -1, true), "\n")
end

local function set(line)
  vim.api.nvim_buf_set_lines(0, 0, -1, true, { line })
end

-- Puts the cursor where `mark` starts.
local function at(path, mark)
  open(path)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search("\\V" .. mark, "c") > 0, mark)
end

local function errors()
  ask("hover")
  return vim.tbl_map(function(each)
    vim.fn.bufload(each.bufnr)
    local marked = vim.api.nvim_buf_get_text(each.bufnr, each.lnum, each.col, each.end_lnum, each.end_col, {})
    return { vim.fs.basename(vim.api.nvim_buf_get_name(each.bufnr)), each.code, marked[1] }
  end, vim.diagnostic.get(nil, { severity = vim.diagnostic.severity.ERROR }))
end

local function places(locations)
  return vim.tbl_map(function(item)
    return { vim.fs.basename(item.filename), item.lnum, item.text:sub(item.col, item.end_col - 1) }
  end, vim.lsp.util.locations_to_items(locations, client.offset_encoding))
end

-- For a command that edits the buffer once the server has answered.
local function edited_by(command)
  local before = text()
  command()
  assert(vim.wait(20000, function() return text() ~= before end, 2))
  return text()
end

local function act(title)
  return edited_by(function()
    vim.lsp.buf.code_action({ apply = true, filter = function(each) return each.title == title end })
  end)
end

at("models/spent.sql", "total")
seen.at_start = errors()
vim.cmd("normal! ias_")
seen.downstream = errors()
vim.cmd("normal! 2h3x")
seen.undone = errors()

local function hover(path, mark)
  at(path, mark)
  return ask("hover").contents.value
end
seen.hover_column = hover("report.sql", "total FROM best")
seen.hover_view = hover("report.sql", "spent")
seen.hover_alias = hover("report.sql", "p.name")
seen.hover_macro = hover("models/spent.sql", "taxed")

seen.definitions = vim.tbl_map(function(place)
  at(unpack(place))
  return places(ask("definition"))
end, {
  { "report.sql", "total" },
  { "report.sql", "best b" },
  { "models/spent.sql", "größe" },
  { "models/spent.sql", "taxed" },
})
at("models/spent.sql", "total")
seen.references = places(ask("references", { context = { includeDeclaration = true } }))

open("scratch.sql")
set("SELECT '😀', id FROM orders o, people p")
seen.ambiguous = errors()
seen.related = vim.tbl_map(function(each) return each.message end,
  vim.diagnostic.get(0)[1].user_data.lsp.relatedInformation)
at("scratch.sql", "id")
seen.fixed = act("Write p.id")
set("SELECT '😀', name FROM people")
seen.qualified = act("Qualify this file")
set("SELECT '😀', p. FROM orders o JOIN people p ON")
at("scratch.sql", " FROM")
seen.completed = vim.tbl_map(function(item) return item.textEdit.newText end, ask("completion").items)

vim.o.virtualedit = "onemore"
seen.prefixes, seen.hovers, seen.codes_while_typing, seen.errors_in_whole_queries = 0, 0, {}, {}
for _, query in ipairs(vim.json.decode(arg[1])) do
  set("")
  for _, character in ipairs(vim.fn.split(query, "\\zs")) do
    local column = #text()
    vim.api.nvim_buf_set_text(0, 0, column, 0, column, { character })
    vim.api.nvim_win_set_cursor(0, { 1, #text() })
    assert(ask("completion").items)
    seen.hovers = seen.hovers + (ask("hover") and 1 or 0)
    seen.prefixes = seen.prefixes + 1
    for _, each in ipairs(vim.diagnostic.get(0)) do
      seen.codes_while_typing[each.code] = true
    end
  end
  for _, each in ipairs(vim.diagnostic.get(0, { severity = vim.diagnostic.severity.ERROR })) do
    table.insert(seen.errors_in_whole_queries, { query, each.message })
  end
end
set("")

at("schema.sql", "buyer")
seen.placeholder = ask("prepareRename").placeholder
for _, rename in ipairs({
  { "schema.sql", "buyer", "customer" },
  { "models/spent.sql", "total", "amount" },
  { "report.sql", "best b", "leaders" },
  { "report.sql", "people", "folk" },
}) do
  -- Neovim holds back the changes of a buffer until a request is made in it.
  for _, path in ipairs({ "schema.sql", "models/spent.sql", "report.sql", "scratch.sql" }) do
    open(path)
    ask("hover")
  end
  at(rename[1], rename[2])
  edited_by(function() vim.lsp.buf.rename(rename[3]) end)
end
seen.renamed = {}
for _, path in ipairs({ "schema.sql", "models/spent.sql", "report.sql" }) do
  open(path)
  seen.renamed[path] = text() .. "\n"
  seen.after_renames = errors()
end

client:stop()
assert(vim.wait(20000, function() return seen.exit_status ~= nil end, 2))
vim.fn.writefile({ vim.json.encode(seen) }, vim.env.HOME .. "/seen.json")
