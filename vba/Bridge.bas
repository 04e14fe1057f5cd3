Attribute VB_Name = "Bridge"
' Carries requests to datasmart_xl/hosts/excel/server.py. Only values cross, never objects.
Option Explicit
Option Private Module

Private Const ENTRY_MODULE As String = "datasmart_xl.hosts.excel.com"

Private server As Object
Private nextTry As Date
Private warned As Boolean

' A Sub, so that no formula can call it. A server that has died is replaced once.
Public Sub Ask(request As Variant, reply As Variant)
    If Answered(request, reply) Then Exit Sub
    StartServer server
    reply = server.CallUDF(ENTRY_MODULE, "answer", Array(request))
End Sub

Private Function Answered(request As Variant, reply As Variant) As Boolean
    If server Is Nothing Then Exit Function
    On Error GoTo gone
    reply = server.CallUDF(ENTRY_MODULE, "answer", Array(request))
    Answered = True
gone:
End Function

Public Sub TellTrouble(ByVal cause As String)
    Tell "DataSmart XL cannot reach its Python." & vbLf & vbLf & _
        "Close Excel and run the DataSmart XL installer again. If that does not help, " & _
        "doctor.cmd in the same folder names the fix." & vbLf & vbLf & cause, vbExclamation
End Sub

' The body of every cell function.
Public Function CellResult(ByVal functionName As String, given As Variant) As Variant
    Dim request As Variant, reply As Variant, grid As Variant
    CellResult = CVErr(xlErrValue)
    If server Is Nothing And Now < nextTry Then Exit Function
    If AwaitsCalculation(given) Then Exit Function
    request = Array("call", functionName, Parcels(given), CallerUses1904())

    On Error GoTo failed
    Ask request, reply
    If reply(0) = "forgotten" Then
        ForgetTables
        request(2) = Parcels(given)
        Ask request, reply
    End If
    grid = WithErrors(reply(1), reply(2))
    If reply(0) = "value" Then CellResult = grid(0, 0) Else CellResult = grid
    Exit Function
failed:
    If Not server Is Nothing Then Exit Function
    ' A failed start takes seconds, so the other cells of this calculation do not try.
    nextTry = Now + TimeSerial(0, 0, 30)
    If Not warned Then
        warned = True
        TellTrouble Err.Description
    End If
End Function

Private Function CallerUses1904() As Boolean
    If TypeName(Application.Caller) = "Range" Then CallerUses1904 = Application.Caller.Worksheet.Parent.Date1904
End Function

' Error values lose their codes on the way back, so they come as a list of row, column and code.
Public Function WithErrors(ByVal grid As Variant, places As Variant) As Variant
    Dim i As Long
    For i = 1 To UBound(places) Step 3
        grid(places(i), places(i + 1)) = CVErr(places(i + 2))
    Next i
    WithErrors = grid
End Function
