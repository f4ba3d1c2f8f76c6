# Writes each statement of a scenario to a file of its own in the folder `out`. With `setup`, it
# comes after the statements that made and first filled the tables that it mentions.

function finish(    file, name, words) {
  if (sql == "") return
  file = out "/scenario-" ++count
  if (setup) for (name in made) if (tolower(sql) ~ ("[ (,]" name "([^a-z0-9_]|$)") && sql !~ /^CREATE TABLE/) printf "%s", made[name] >file
  printf "%s", sql >file
  close(file)
  split(tolower(sql), words, /[ (\n]+/)
  if (sql ~ /^CREATE TABLE/ && words[3] ~ /^[a-z0-9_]+$/) made[words[3]] = sql ";\n"
  if (sql ~ /^INSERT INTO/ && words[3] in made && made[words[3]] !~ /INSERT/) made[words[3]] = made[words[3]] sql ";\n"
  sql = ""
}

FNR == 1 { finish(); inside = 0; split("", made) }
/^$/ || /^----/ { finish(); inside = 0 }
inside { sql = sql (sql == "" ? "" : "\n") $0 }
/^(statement|query) / { inside = 1 }
END { finish() }
